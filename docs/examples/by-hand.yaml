# One mixture of your own, on the clusters, proxy model and tasks of the round named science.
apiVersion: mixclimb.dev/v1alpha1
kind: ProxyExperiment
metadata:
  name: my-guess
spec:
  round: science
  weights: {c00: 0.5, c03: 0.25, c07: 0.25}
