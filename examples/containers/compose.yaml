# The word count in three containers:
#
#   export FARSIDE_SECRET=$(head -c 24 /dev/urandom | base64)
#   docker compose -f examples/containers/compose.yaml up --build
name: wordcount

x-node: &node
  build:
    context: ../.. # the folder that holds go.mod
    dockerfile: examples/containers/Dockerfile
  environment:
    FARSIDE_SECRET: ${FARSIDE_SECRET:?set it to 16 random bytes or more}
  cpus: 1 # a node starts one PE for each; with no limit, one for each core of the machine
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]

# The nodes wait for each other, so they need no depends_on.
services:
  node0:
    <<: *node
    command: [run, "--join=node0:7000", --nodes=3, --node=0, /bin/program, /data]
  node1:
    <<: *node
    command: [run, "--join=node0:7000", --nodes=3, --node=1, /bin/program, /data]
  node2:
    <<: *node
    command: [run, "--join=node0:7000", --nodes=3, --node=2, /bin/program, /data]
