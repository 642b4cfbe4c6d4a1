# This needs your own image, and a Secret named pgtrawl with DATABASE_URL.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: pgtrawl-worker
spec:
  replicas: 4
  selector:
    matchLabels:
      app: pgtrawl-worker
  template:
    metadata:
      labels:
        app: pgtrawl-worker
    spec:
      # A worker hands back its jobs within 10 s of SIGTERM.
      terminationGracePeriodSeconds: 15
      automountServiceAccountToken: false
      enableServiceLinks: false
      # Makes the pause container reap what git and Chromium leave behind.
      shareProcessNamespace: true
      securityContext:
        runAsNonRoot: true
      containers:
        - name: worker
          image: registry.example.org/pgtrawl:0.3.0
          args: [worker]
          envFrom:
            - secretRef:
                name: pgtrawl
          resources:
            requests:
              cpu: 250m
              memory: 512Mi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
