apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
# Agones must manage game servers in this namespace. Its default is `default`.
namespace: default
resources:
  - platform.yaml
  - fleet.yaml
configMapGenerator:
  - name: mecs-platform
    files:
      - platform.toml
