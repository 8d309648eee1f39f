apiVersion: agones.dev/v1
kind: Fleet
metadata:
  name: skirmish
spec:
  replicas: 2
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
      template:
        spec:
          containers:
            - name: skirmish
              image: skirmish:0.1.0
              env:
                - name: MECS_SERVER_BIND
                  value: 0.0.0.0:7777
              resources:
                requests: { cpu: "1", memory: 256Mi }
              securityContext:
                runAsNonRoot: true
                allowPrivilegeEscalation: false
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
