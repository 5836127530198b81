# The operator from a copy of this repository, and a folder of rounds from yours.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: mixclimb, namespace: argocd}
spec:
  project: default
  destination: {server: "https://kubernetes.default.svc", namespace: mixclimb}
  source:
    repoURL: https://git.example.org/platform/mixclimb.git
    targetRevision: main
    path: charts/mixclimb
    helm:
      valuesObject:
        store: {uri: "s3://research/mixclimb"}
        images:
          operator: registry.example.org/mixclimb-operator:0.1.0
          engine: registry.example.org/mixclimb-engine:0.1.0
        profiles:
          ascend: {image: "registry.example.org/mixclimb-engine-ascend:0.1.0"}
          cuda: {image: "registry.example.org/mixclimb-engine-cuda:0.1.0"}
        namespaces: [research]
  # Argo CD applies the chart's CRDs at every sync, so they are upgraded too.
  syncPolicy: {automated: {}, syncOptions: [CreateNamespace=true, ServerSideApply=true]}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: rounds, namespace: argocd}
spec:
  project: default
  destination: {server: "https://kubernetes.default.svc", namespace: research}
  source: {repoURL: "https://git.example.org/research/rounds.git", targetRevision: main, path: rounds}
  # Pruning a round stops its pods and keeps its results.
  syncPolicy: {automated: {prune: true, selfHeal: true}}
