# The corpus's own labels as clusters, with no embedding, and a limit on one of them.
apiVersion: mixclimb.dev/v1alpha1
kind: MixtureRound
metadata:
  name: by-source
spec:
  pool:
    uri: s3://corpora/web/
  clustering:
    labelColumn: source
  evaluation:
    tasks:
      - {name: textbooks, uri: "s3://tasks/textbooks.jsonl"}
  proxy:
    base: {preset: nano, pretrainTokens: 1M}
    tokens: 100K
  search:
    iterations: [12, 8, 4]
    bounds:
      forums: {ceiling: 0.2}
