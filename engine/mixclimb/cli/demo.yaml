# Which text best teaches a small model to read the documentation of mathematical software?
# Edit this file and run it again. Only the steps that an edit changes are computed.
apiVersion: mixclimb.dev/v1alpha1
kind: MixtureRound
metadata:
  name: demo
spec:
  pool:
    uri: pool # parquet or JSON Lines, with a column named text
    domainColumn: source
  clustering:
    embedder:
      model: sentence-transformers/all-MiniLM-L6-v2
      mode: static # the mean of the model's token vectors; full runs the network
    fineClusters: 64
    clusters: 8
  focus:
    tokens: 120K # chooses the documents that serve the tasks best, for a run of this size
  evaluation:
    tasks: # from files that were kept out of the pool
      - {name: algebra, type: text, uri: tasks/algebra.jsonl}
      - {name: graphs, type: text, uri: tasks/graphs.jsonl}
  tokenizer:
    vocabulary: 2048
  proxy:
    base: {preset: nano, pretrainTokens: 600K}
    tokens: 64K
  search:
    iterations: [6, 3, 3] # proxy runs; add a number to search for longer
  target:
    base: {preset: micro, pretrainTokens: 600K}
    tokens: 120K
    baselines: [uniform, natural, affinity]
