apiVersion: agones.dev/v1
kind: Fleet
metadata:
  name: skirmish
# It has no `replicas`: the autoscaler sets that, and each `kubectl apply` would set it back.
spec:
  scheduling: Packed
  template:
    spec:
      ports:
        - name: game
          portPolicy: Dynamic
          protocol: UDP
          containerPort: 7777
      health:
        initialDelaySeconds: 10
        periodSeconds: 5
        failureThreshold: 3
      # A server that is terminated hands its matches over, so a node may be drained under it.
      eviction:
        safe: OnUpgrade
      template:
        spec:
          securityContext:
            runAsNonRoot: true
            seccompProfile: { type: RuntimeDefault }
          containers:
            - name: skirmish
              image: skirmish
              env:
                - name: MECS_SERVER_BIND
                  value: 0.0.0.0:7777
                - name: SKIRMISH_HOME
                  value: /var/cache/skirmish
              resources:
                requests: { cpu: "1", memory: 256Mi }
                limits: { memory: 1Gi }
              securityContext:
                readOnlyRootFilesystem: true
                allowPrivilegeEscalation: false
                capabilities: { drop: [ALL] }
              volumeMounts:
                - name: cache
                  mountPath: /var/cache/skirmish
          volumes:
            - name: cache
              emptyDir: {}
---
# Keeps two servers ready for the platform to allocate. Draining ones count towards the maximum, so
# it is twice `servers_max` and the buffer.
apiVersion: autoscaling.agones.dev/v1
kind: FleetAutoscaler
metadata:
  name: skirmish
spec:
  fleetName: skirmish
  policy:
    type: Buffer
    buffer:
      bufferSize: 2
      maxReplicas: 34
  # The default is 30 seconds, which is longer than a player's join waits.
  sync:
    type: FixedInterval
    fixedInterval: { seconds: 2 }
