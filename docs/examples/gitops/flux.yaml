# The operator from a copy of this repository, and a folder of rounds from yours. Each names a GitRepository.
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: mixclimb, namespace: mixclimb}
spec:
  interval: 1h
  chart:
    spec:
      chart: charts/mixclimb
      sourceRef: {kind: GitRepository, name: mixclimb}
      # By default, Flux would deploy a changed chart only once its version has changed.
      reconcileStrategy: Revision
  upgrade: {crds: CreateReplace}
  values:
    store: {uri: "s3://research/mixclimb"}
    images:
      operator: registry.example.org/mixclimb-operator:0.1.0
      engine: registry.example.org/mixclimb-engine:0.1.0
    profiles:
      ascend: {image: "registry.example.org/mixclimb-engine-ascend:0.1.0"}
      cuda: {image: "registry.example.org/mixclimb-engine-cuda:0.1.0"}
    namespaces: [research]
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: rounds, namespace: research}
spec:
  interval: 10m
  sourceRef: {kind: GitRepository, name: rounds}
  path: rounds
  targetNamespace: research
  prune: true
  # A round takes days, and a health check would time out.
  wait: false
