# The operator from a copy of this repository, and a folder of rounds from yours. Each names a GitRepository.
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: mixclimb, namespace: mixclimb}
spec:
  interval: 1h
  chart:
    spec: {chart: charts/mixclimb, sourceRef: {kind: GitRepository, name: mixclimb}}
  upgrade: {crds: CreateReplace}
  values:
    store: {uri: "s3://research/mixclimb"}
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
