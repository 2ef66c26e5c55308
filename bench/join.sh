#!/bin/sh
# Usage: join.sh SSH FARSIDE ARGUMENT...
#
# Runs one node of a job on each of the three test hosts, as a scheduler would.
ssh=$1 farside=$2
shift 2
node="FARSIDE_SECRET=only-for-the-test-hosts $farside run --join alpha:7000 --nodes 3"
"$ssh" beta "$node --node 1 $*" &
"$ssh" gamma "$node --node 2 $*" &
sh -c "$node --node 0 $*" && wait
