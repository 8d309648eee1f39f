apiVersion: v1
kind: ServiceAccount
metadata:
  name: mecs-platform
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: mecs-platform
rules:
  - apiGroups: [allocation.agones.dev]
    resources: [gameserverallocations]
    verbs: [create]
  - apiGroups: [agones.dev]
    resources: [gameservers]
    verbs: [delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: mecs-platform
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: mecs-platform
subjects:
  - kind: ServiceAccount
    name: mecs-platform
---
apiVersion: v1
kind: Service
metadata:
  name: mecs-platform
spec:
  selector:
    app: mecs-platform
  ports:
    - name: http
      port: 7700
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: mecs-platform
spec:
  replicas: 2
  selector:
    matchLabels:
      app: mecs-platform
  template:
    metadata:
      labels:
        app: mecs-platform
    spec:
      serviceAccountName: mecs-platform
      # A Service of this name would otherwise set variables that begin with MECS_PLATFORM_.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 40
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app: mecs-platform
      containers:
        - name: platform
          image: mecs-platform
          args:
            - --config=/etc/mecs/platform.toml
            - --url=http://mecs-platform:7700
            - --kubernetes=https://kubernetes.default.svc
            # Put your ingress's addresses here. Until then, all players share its limits.
            - --trusted-proxies=127.0.0.1
            - --metrics-listen=0.0.0.0:9100
            - --log-json
          # MECS_PLATFORM_REDIS, MECS_PLATFORM_POSTGRES and MECS_PLATFORM_OPERATOR_TOKEN
          envFrom:
            - secretRef:
                name: mecs-platform
          ports:
            - name: http
              containerPort: 7700
            # It is not in the Service, so an ingress cannot expose it.
            - name: metrics
              containerPort: 9100
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: { path: /healthz, port: http }
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 2
            timeoutSeconds: 5
          # Requests still arrive for a moment after a pod has left its Service.
          lifecycle:
            preStop:
              sleep: { seconds: 5 }
          resources:
            requests: { cpu: 250m, memory: 256Mi }
            limits: { memory: 2Gi }
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
          volumeMounts:
            - name: config
              mountPath: /etc/mecs
      volumes:
        - name: config
          configMap:
            name: mecs-platform
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: mecs-platform
spec:
  maxUnavailable: 1
  # In an outage of a store no replica is ready, which must not keep a node from draining.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app: mecs-platform
