# Kubernetes keeps the time here, in place of `unbubble schedule`. See docs/deployment.md.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: unbubble
spec:
  schedule: "0 2 * * *"
  timeZone: Etc/UTC
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 2
      activeDeadlineSeconds: 21600
      template:
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          enableServiceLinks: false
          securityContext:
            runAsNonRoot: true
            runAsUser: 10001
            fsGroup: 10001
            seccompProfile: {type: RuntimeDefault}
          containers:
            - name: unbubble
              image: registry.example.com/unbubble:0.1.0
              args: [run]
              env:
                - {name: NEO4J_PASSWORD_FILE, value: /run/secrets/neo4j/password}
                # With no CPU limit, there would be a thread for each of the node's cores.
                - {name: NUMBA_NUM_THREADS, value: "2"}
              # `unbubble check` estimates the memory that a job needs.
              resources:
                requests: {cpu: "2", memory: 4Gi}
                limits: {memory: 4Gi}
              securityContext:
                allowPrivilegeEscalation: false
                # The default job's kernels are compiled in the image, so it needs no cache.
                readOnlyRootFilesystem: true
                capabilities: {drop: [ALL]}
              volumeMounts:
                - {name: config, mountPath: /etc/unbubble, readOnly: true}
                - {name: password, mountPath: /run/secrets/neo4j, readOnly: true}
                - {name: tmp, mountPath: /tmp}
          volumes:
            - {name: config, configMap: {name: unbubble}}
            # 288 is the file mode 0440.
            - {name: password, secret: {secretName: unbubble, defaultMode: 288}}
            - {name: tmp, emptyDir: {}}
