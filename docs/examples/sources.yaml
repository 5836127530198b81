# Named sources, each read where it lies. After a source has changed, apply it again: only that source is read.
apiVersion: mixclimb.dev/v1alpha1
kind: MixtureRound
metadata:
  name: monthly
spec:
  pool:
    sources:
      - {name: web, uri: "s3://corpora/web/", labelColumns: [topic], quantiles: {edu_score: 3}}
      - {name: code, uri: "s3://corpora/code/", textColumn: content, clusters: 4}
      - {name: maths, uri: "s3://corpora/maths/", quality: {columns: [score], minMean: 3.5}}
      - {name: books, uri: "s3://corpora/books/"}
  keep:
    round: monthly
  evaluation:
    tasks:
      - {name: textbooks, uri: "s3://tasks/textbooks.jsonl"}
  proxy:
    base: {preset: nano, pretrainTokens: 1M}
    tokens: 100K
  search:
    iterations: [12, 8, 4]
    bounds:
      books: {ceiling: 0.2}
