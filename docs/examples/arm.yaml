# Anneals a public model on one data set, outside any round. A second arm on other data compares two corpora.
apiVersion: mixclimb.dev/v1alpha1
kind: TargetArm
metadata:
  name: german-web
spec:
  data:
    uri: s3://corpora/german-web/
  base: {checkpoint: Qwen/Qwen3-0.6B-Base}
  tokens: 1B
  training: {batchTokens: 524288}
  seeds: 3
  evaluation:
    suite: german
  compute: {profile: ascend, devices: 8}
