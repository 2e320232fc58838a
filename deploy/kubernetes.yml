# pixhook on Kubernetes. docs/kubernetes.md shows how to make the Secret, and how to apply the two components,
# `migrate` and then `node`. Name your own image in both places.
apiVersion: batch/v1
kind: Job
metadata:
  name: pixhook-migrate
  labels:
    app.kubernetes.io/name: pixhook
    app.kubernetes.io/component: migrate
spec:
  # A migration that fails has changed nothing, so it is safe to try again.
  backoffLimit: 2
  template:
    metadata:
      labels:
        app.kubernetes.io/name: pixhook
        app.kubernetes.io/component: migrate
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: migrate
          image: registry.example.com/pixhook:2.0.0
          args: [migrate]
          env:
            - name: DATABASE_URL_FILE
              value: /run/secrets/pixhook/database-url
          resources:
            requests:
              cpu: 100m
              memory: 64Mi
            limits:
              memory: 256Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: secrets
              mountPath: /run/secrets/pixhook
              readOnly: true
      volumes:
        - name: secrets
          secret:
            secretName: pixhook
            defaultMode: 0440
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: pixhook
  labels:
    app.kubernetes.io/name: pixhook
    app.kubernetes.io/component: node
spec:
  replicas: 2
  # A node stops only once its replacement is ready, so a bad setting or image leaves the old ones serving.
  strategy:
    rollingUpdate:
      maxUnavailable: 0
      maxSurge: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: pixhook
      app.kubernetes.io/component: node
  template:
    metadata:
      labels:
        app.kubernetes.io/name: pixhook
        app.kubernetes.io/component: node
    spec:
      # Keep it at least 10 s over PIXHOOK_SHUTDOWN_DELAY plus PIXHOOK_SHUTDOWN_GRACE.
      terminationGracePeriodSeconds: 30
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        # The Secret's files are root's. This gives them a group that pixhook is in.
        fsGroup: 10001
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: pixhook
              app.kubernetes.io/component: node
      containers:
        - name: pixhook
          image: registry.example.com/pixhook:2.0.0
          args: [serve]
          env:
            - name: DATABASE_URL_FILE
              value: /run/secrets/pixhook/database-url
            - name: PIXHOOK_MASTER_KEY_FILE
              value: /run/secrets/pixhook/master-key
            - name: PIXHOOK_MIGRATE
              value: "false"
            - name: PIXHOOK_LISTEN
              value: 0.0.0.0:8080
            - name: PIXHOOK_LOG_FORMAT
              value: json
          ports:
            - name: http
              containerPort: 8080
          # Never /readyz: a node that has lost its database holds results that it has yet to write.
          livenessProbe:
            httpGet:
              path: /healthz
              port: http
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet:
              path: /readyz
              port: http
            periodSeconds: 5
            # A node waits 3 s for its database.
            timeoutSeconds: 4
          # The limit is twice the highest peak in docs/performance.md. A limit on CPU would only delay deliveries.
          resources:
            requests:
              cpu: 500m
              memory: 256Mi
            limits:
              memory: 512Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: secrets
              mountPath: /run/secrets/pixhook
              readOnly: true
      volumes:
        - name: secrets
          secret:
            secretName: pixhook
            defaultMode: 0440
---
apiVersion: v1
kind: Service
metadata:
  name: pixhook
  labels:
    app.kubernetes.io/name: pixhook
    app.kubernetes.io/component: node
spec:
  selector:
    app.kubernetes.io/name: pixhook
    app.kubernetes.io/component: node
  ports:
    - name: http
      port: 8080
      targetPort: http
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: pixhook
  labels:
    app.kubernetes.io/name: pixhook
    app.kubernetes.io/component: node
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: pixhook
      app.kubernetes.io/component: node
