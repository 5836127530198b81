# A round for `kubectl apply`: everything that it reads is in a bucket.
apiVersion: mixclimb.dev/v1alpha1
kind: MixtureRound
metadata:
  name: science
spec:
  pool:
    uri: s3://corpora/web/
    domainColumn: metadata.source
    quality: {columns: [metadata.educational], minMean: 2.5}
  general:
    uri: s3://corpora/general/
    share: 0.3
  clustering:
    embedder: {model: "s3://models/all-MiniLM-L6-v2"}
    fineClusters: 1000
    clusters: 15
  evaluation:
    tasks:
      - {name: textbooks, type: text, uri: "s3://tasks/textbooks.jsonl"}
      - {name: exams, type: choice, uri: "s3://tasks/exams.jsonl"}
  proxy:
    base: {preset: micro, pretrainTokens: 20M}
    tokens: 4M
  search:
    iterations: [20, 10, 5]
    supplyTokens: 1B # only mixtures that the export can be built from
  target:
    base: {preset: mini, pretrainTokens: 100M}
    tokens: 20M
  export:
    uri: s3://corpora/science-mix/
    tokens: 1B
