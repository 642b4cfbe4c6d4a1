# Beside what workers.yaml needs, this takes a PersistentVolumeClaim named pgtrawl-corpus, and a ConfigMap named
# pgtrawl-sources with sources.list and pgtrawl.toml, which may be empty.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: pgtrawl-nightly
spec:
  schedule: "17 2 * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      # A second pod joins the run that the first left open.
      backoffLimit: 2
      # A difference or a guardrail is for a person to look at.
      podFailurePolicy:
        rules:
          - action: FailJob
            onExitCodes:
              operator: In
              values: [2, 3, 4]
          # So is a source that failed. A second pod would only fetch everything again.
          - action: FailJob
            onExitCodes:
              containerName: finalizer
              operator: In
              values: [1]
      template:
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          enableServiceLinks: false
          securityContext:
            runAsNonRoot: true
            fsGroup: 10001
          initContainers:
            - name: enqueuer
              image: registry.example.org/pgtrawl:0.3.0
              args: [enqueue, /in/sources.list, --settings, /in/pgtrawl.toml, --deadline, 6h]
              envFrom:
                - secretRef:
                    name: pgtrawl
              volumeMounts:
                - name: sources
                  mountPath: /in
          containers:
            - name: finalizer
              image: registry.example.org/pgtrawl:0.3.0
              args: [finalize, --wait, --settings, /in/pgtrawl.toml, --out, /out/corpus, --fail-on, source]
              envFrom:
                - secretRef:
                    name: pgtrawl
              volumeMounts:
                - name: sources
                  mountPath: /in
                - name: corpus
                  mountPath: /out
          volumes:
            - name: sources
              configMap:
                name: pgtrawl-sources
            - name: corpus
              persistentVolumeClaim:
                claimName: pgtrawl-corpus
