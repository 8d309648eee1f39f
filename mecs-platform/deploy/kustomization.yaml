apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
# Agones must manage game servers in this namespace. Its default is `default`.
namespace: default
resources:
  - platform.yaml
  - fleet.yaml
# Put your registry's names here.
images:
  - { name: mecs-platform, newName: mecs-platform, newTag: 0.1.0 }
  - { name: skirmish, newName: skirmish, newTag: 0.1.0 }
configMapGenerator:
  - name: mecs-platform
    files:
      - platform.toml
