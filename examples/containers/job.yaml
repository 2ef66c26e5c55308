# The word count in three pods, for Kubernetes 1.31 or later:
#
#   kubectl create secret generic wordcount --from-literal=secret="$(head -c 24 /dev/urandom | base64)"
#   kubectl apply -f examples/containers/job.yaml
#
# The Service gives each pod a name: JOB-INDEX.SERVICE.
apiVersion: v1
kind: Service
metadata:
  name: wordcount
spec:
  clusterIP: None
  publishNotReadyAddresses: true # node 0 must be found even if a probe or a sidecar keeps it from being ready
  selector:
    batch.kubernetes.io/job-name: wordcount
---
apiVersion: batch/v1
kind: Job
metadata:
  name: wordcount
spec:
  completionMode: Indexed # sets JOB_COMPLETION_INDEX, which is the node's number
  completions: 3 # these two must equal --nodes
  parallelism: 3
  activeDeadlineSeconds: 3600 # the nodes would wait for ever for a pod that cannot start
  backoffLimit: 9 # counts pods, and an eviction ends all three
  podFailurePolicy:
    rules:
      # Replace a pod that was evicted or killed. Any other failure would only happen again.
      - action: Count
        onPodConditions: [{type: DisruptionTarget, status: "True"}]
      - action: FailJob
        onExitCodes: {containerName: node, operator: NotIn, values: [137, 143]}
  successPolicy:
    rules:
      # Each node has the whole job's status. The successor of one that is lost at the very end would find nobody to join.
      - succeededIndexes: "0"
  template:
    spec:
      subdomain: wordcount # the Service
      restartPolicy: Never # podFailurePolicy needs this, and a failed pod keeps its log
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: node
          image: wordcount:1
          args:
            - run
            - --join=wordcount-0.wordcount:7000
            - --nodes=3
            - --restarts=3 # the others wait for a lost pod's successor
            - /bin/program
            - /data
          env:
            - name: FARSIDE_SECRET
              valueFrom:
                secretKeyRef: {name: wordcount, key: secret}
          resources:
            # A pod starts one PE for each CPU of its limit. For steady speed, request as much as the limit.
            limits: {cpu: 2, memory: 1Gi}
            requests: {cpu: 250m, memory: 256Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: tmp, emptyDir: {}}
