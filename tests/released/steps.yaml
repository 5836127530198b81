# Made-up settings for each kind of step. keys.yaml has the keys that they give. Add to this file, and change nothing.
parts:
  - &file {path: steps/a/file, sha256: a1}
  - &other {path: steps/b/other, sha256: b2}
  - &listed {uri: s3://data/pool/a.jsonl, name: a.jsonl, size: 10, etag: e1}
  - &written {uri: s3://store/steps/a/file, name: file, size: 0, etag: "", sha256: a1}
  - &reading {textColumn: text}
  - &lenient {textColumn: doc.körper, skipDamaged: true}
  - &shard {uri: s3://data/pool/a.jsonl, sha256: c3, name: a.jsonl, documents: 7}
  - &shards [{shard: *shard, index: *file}, {shard: *shard, index: *file, leaks: *other}]
  - &corpus {shards: *shards, reading: *reading}
  - &grouping {corpus: *corpus, groups: 2, labels: [*file, *other], groupOfLabel: *other}
  - &general {corpus: {shards: *shards, reading: *lenient, inOrder: true}, groups: 1}
  - &hub {name: team/model, revision: r1}
  - &folder {config.json: {uri: /models/config.json, sha256: d4}}
  - &checkpoint {config.json: *file, model.safetensors: *other}
  - &shape {layers: 2, width: 64, heads: 2, feedForward: 192}
  - &draws [{stream: 0, blocks: [*file], rows: 6}, {stream: 1, blocks: [*file, *other], rows: 2}]
  - &schedule {context: 128, batchRows: 4, steps: 2, learningRate: 0.00005, warmUpSteps: 0, warmDownSteps: 1,
               finalRateShare: 1}
  - &training {draws: *draws, schedule: *schedule, seed: 3, compute: {devices: 2}, microBatchTokens: 256}
  - &nanochat {commit: f5, tokenizer: a6}
  - &runs [{name: first, weights: [0.25, 0.75], tasks: [{loss: 1.5}, {loss: null, accuracy: 0.5}]}]
  - &search {strategy: bayes, seed: 1, objective: loss, shares: [0.4, 0.6], floor: [0, 0], ceiling: [1, 1],
             start: [[0.5, 0.5]], tasks: [{weight: 1, examples: 9, chance: 0.25}], runs: *runs}
  - &languages {source: en, target: de}
  - &server {endpoint: "http://translator/v1", concurrency: 2}
  - &chat {model: {name: translator, revision: null, instructions: null, server: *server}, languages: *languages,
           chunking: {}, reading: *reading}
  - &sentences
    model: {files: *checkpoint, prompting: {words: "to de: ", sourceTag: en, targetTag: de}, beams: 2, accelerator: true}
    languages: *languages
    chunking: {short: {upToTokens: 64}, long: {chunkTokens: 32, contextTokens: 8, maxOutputTokens: 99}, alpha: 2, beta: 1}
    reading: *lenient
  - &share {shards: *shards, start: 0, end: 900}
  - &calibration {alpha: 1.5, ratio: 1.1, tokensPerByte: 0.25, probes: [A probe.]}
  - &part {share: *share, reading: *reading, entries: *file, texts: *other}
  - &evaluation {tasks: [{name: algebra, uri: s3://data/algebra.jsonl}]}
  - &model {base: {preset: nano, pretrainTokens: 16K}, tokens: 8192}

steps:
  resolve:
    request: r1
    name: tiny
    spec: {pool: {uri: s3://data/pool}, general: {uri: s3://data/general}, clustering: {}, evaluation: *evaluation,
           proxy: *model, search: {}, target: *model, export: {tokens: 1M},
           translation: {languages: *languages, translator: {backend: ctranslate2, model: team/model}}}
  resolve an arm:
    {request: r1, name: arm, spec: {<<: *model, data: {uri: s3://data/pool}, evaluation: *evaluation}}
  scan: {files: [*listed], reading: *reading}
  scan with columns:
    {files: [*listed, *written], reading: *lenient, domainColumn: source, labelColumn: topic, scoreColumns: [score]}
  split: {files: [*listed], type: choice, reading: *reading, use: both, limit: null}
  split by the harness: {files: [], type: generate, reading: *reading, use: verdict, limit: 5, shots: 2, stop: ["\n"],
                         maxNewTokens: 8, harness: [gsm8k, "0.4"], looked: l1}
  split of a suite's task: {files: [], type: text, reading: *reading, use: both, limit: 5, harness: [a, "0.4"],
                            harnessChanges: {more: [b], templates: {doc_to_text: c}}, screensAll: true}
  screen: {shards: [*shard], reading: *reading, tasks: [[*file, *other]], words: 13}
  tokenizer: {corpus: *corpus, vocabulary: 400, seed: 0}
  embed with options: {shard: *shard, reading: *reading, accelerator: true,
                       embedder: {model: {name: a/b, revision: r1}, mode: full, maxTokens: 8, trustRemoteCode: true,
                                  options: {rope_scaling: null, unpad_inputs: false}}}
  embed: {shard: *shard, reading: *reading, accelerator: true,
          embedder: &embedder {model: *hub, mode: full, maxTokens: 256, trustRemoteCode: true}}
  embed with a folder: {shard: *shard, reading: *lenient, accelerator: false,
                        embedder: {model: *folder, mode: static, maxTokens: 64, trustRemoteCode: false}}
  fit: {draws: [{file: *file, whole: true, rows: 7}], centre: true, fineClusters: 4, seed: 0}
  assign: {vectors: [*file], indexes: [*other], scores: null, centroids: {centroids.npy: *file}}
  label: {indexes: [*file], columns: [*other]}
  merge: {tallies: [*file], quality: null, method: labels, labels: [web, books]}
  merge by distance: {tallies: [*file], quality: {columns: [score], minMean: 2.5}, method: distance,
                      centroids: {centroids.npy: *file}, clusters: 2, distance: 0.9, seed: 1}
  domains: {clusters: *grouping, columns: [*file], names: [web, books]}
  census: {grouping: *grouping, names: [c00, c01], domains: [*file], tokenizer: *other, seed: 0}
  affinity: {embedder: *embedder, centroids: {centroids.npy: *file}, groups: *other, examples: [*file], accelerator: true}
  kinship: {samples: *file, examples: [*other]}
  decks: {grouping: *grouping, depths: [1024, 2048], seeds: [0, 1], tokenizer: *file}
  decks of general data: {grouping: *general, depths: [1024], seeds: [0], tokenizer: *file}
  export:
    portions: [{grouping: *grouping, files: [a.jsonl, b.jsonl], names: [c00, c01], tokens: [10, 30], maxEpochs: 1}]
    tokenizer: *file
    format: parquet
    ranks: null
    seed: 0
  retrieve: {model: *hub}
  gauge:
    span: &span {grouping: *grouping, firstShard: 2, before: 14, total: 28, start: 0, end: 14}
    seed: 0
    depths: &depths {ranks: [0.5, 1, 1, 1], rounded: [true, false, false, false]}
    passes: [1, 2.5, 1, 1]
  tokenise: {span: *span, seed: 0, depths: *depths, tokenizer: *file}
  pick: {offers: [{demands: [{name: c00, tokens: 10, maxEpochs: 1}], depths: *depths, totals: [*file]}], byCluster: false}
  spread:
    spreading: &spreading {format: olmo, seed: 0, files: 2, labels: [cluster], tokenizer: *file, endToken: 2, comparesTexts: false}
    span: *span
    corpus: 0
    shardNames: [a.jsonl, b.jsonl]
    names: [c00, c01]
    firstGroup: 0
    candidates: *other
    cuts: [{passes: 1, rank: 0.25, extra: [0.5], tokens: 10, documents: 3, distinctDocuments: 2}]
    targets: [[0, 2]]
  collate: {format: jsonl, paths: [steps/a/file], columns: [{arrow: AA==, asText: [tags]}]}
  pack: {spreading: *spreading, directory: *file, folder: exports/e1, ranks: null, vocabulary: 300,
         files: {0: {name: train/a.npy, split: train, tokens: 10}}}
  enrol: {span: *span, shardNames: [a.jsonl], uris: [s3://data/a.jsonl], names: [c00], folder: exports/e1, name: a.parquet}
  verify: {folder: exports/e1, files: &copies {a.parquet: {sha256: a1, size: 10, etag: e1}}}
  deliver: {folder: exports/e1, files: *copies, digest: d1, destination: {uri: s3://out, round: tiny, holds: null},
            looked: l1, round: tiny}
  transfer: {folder: exports/e1, files: *copies, digest: d1, destination: s3://out, looked: l1}

  adopt: {model: *hub}
  adopt a folder: {model: [*listed]}
  inspect: {config: *file}
  initialise: {like: *shape, context: 128, tokenizer: *file, seed: 0}
  initialise like a checkpoint: {like: *checkpoint, context: 128, tokenizer: *file, seed: 0}
  pretrain: {<<: *training, architecture: *shape, tokenizer: *file}
  pretrain qwen3: {<<: *training, architecture: {<<: *shape, family: qwen3, keyValueHeads: 1, headWidth: 16},
                   tokenizer: *file}
  anneal: {<<: *training, checkpoint: *checkpoint, optimiser: *file}
  anneal experts: {<<: *training, checkpoint: *checkpoint, optimiser: null, balancingWeight: 0.01}
  anneal again: {<<: *training, checkpoint: *checkpoint, optimiser: null, edition: 1}
  evaluate: {checkpoint: *checkpoint, tokenizer: *file, opensPrompts: true, examples: [*other], context: 128,
             accelerator: false}
  convert: {tokenizer: a6}
  receive: {files: [*listed]}
  outsource: {<<: *training, backend: *nanochat, depth: 20, tokenizer: *file, validation: *draws}
  outsource to a command:
    <<: *training
    backend: {arguments: [{word: python, identity: python, file: null, digest: null},
                          {word: train.py, identity: "", file: /code/train.py, digest: b7}], folder: /code}
    checkpoint: *checkpoint
    tokenizer: *file
    validation: []
  decode: {draws: *draws, context: 128, seed: 0, tokenizer: *file, ranks: 2, longestDocument: null, files: 2, numbers: [0],
           validation: *draws}
  benchmark: {backend: {<<: *nanochat, tasks: c8}, checkpoint: *checkpoint, tasks: [arc_easy], limit: 5, compute: {}}
  propose: {search: *search, count: 2}
  select: {search: {<<: *search, failed: [[1, 0]]}, ceiling: [0.9, 0.8], finalists: 1}
  propose after a change: {search: {<<: *search, earlier: [{clusters: [null, 0], changed: [0], runs: *runs}], sources: [0, 1]},
                           count: 2}
  explain: {search: {<<: *search, guards: [null, 0.1], natural: [0.5, 0.5], passes: [4, 0.5]}, clusters: [c00, c01],
            tasks: [algebra, quiz], weights: [0.25, 0.75], moreRuns: 2}
  judge: {arms: [[found, [{tasks: [{loss: 1.5}], examples: *file}]], [natural, [{tasks: [{loss: 2}], examples: *other}]]],
          baselines: [natural], objective: loss, tasks: [[quiz, {weight: 1, examples: 9, chance: 0}]],
          guards: {quiz: 0.1}, maxSeeds: 3}
  tabulate: {history: {source: tiny, protocol: {base: b1}, clusters: [c00, c01], tasks: [algebra, quiz], runs: *runs}}

  quantise: {model: *hub, languages: *languages}
  remember: {sighting: {use: u1, endpoint: "http://server/v1", weights: /models/a, inKeys: null, looked: l1}}
  calibrate: {method: *chat, shards: [*shard]}
  translate: {method: *chat, share: *share, calibration: *calibration, maxQuarantinedShare: 0.2}
  translate by sentence: {method: *sentences, share: *share, calibration: *calibration, maxQuarantinedShare: 0.2}
  shortlist: {part: *part, clusters: {files: [*file]}, count: 20, labelled: [*listed]}
  gather: {pilots: [*file, *other]}
  grade: {pilots: [*file], labeller: {name: judge, server: *server}, languages: *languages, accelerator: false}
  grade with comet: {pilots: [*file], labeller: team/comet, languages: *languages, accelerator: true}
  imitate: {pilots: [*file], language: de, withSource: false, seed: 0}
  score: {part: *part, model: *file, language: de, withSource: true}
  sieve: {parts: [*part], clusters: [{files: [*file], names: [c00, c01], groupOfLabel: *other}], scores: [*file],
          splits: [{threshold: 0.5}, {threshold: 0.75, tokens: 1K}]}
  histogram: {parts: [&scoredPart {part: *part, clusters: {files: [*file]}, scores: *other}], thresholds: [0.5]}
  narrow: {histograms: [*file], names: [*other], splits: [{threshold: 0.5, tokens: 1K}]}
  sift: {parts: [*scoredPart], thresholds: [0.5],
         brackets: &brackets {clusters: [c00], lots: [{bin: 3, weight: 7}], ratios: [[{bin: 1, weight: 1}]]}}
  settle: {counts: [*file], thresholds: [0.5], brackets: *brackets}
  assemble:
    contents: {part: *part, scores: *file, sinks: [{folder: kept, threshold: 0.5, lastLot: null}], format: jsonl,
               of: {index: 1, count: 2}}
    digest: d1
    outlet: {uri: s3://out, owners: [o1], corpus: c1, holds: {part-0: [d0, s0]}, stale: [part-9]}
    looked: l1
  scatter: {batch: &batch {corpus: 0, firstShard: 2, files: [*file, *other]}, partitions: 3}
  match: {batches: [*file, *batch]}
  mark: {copies: [*file], firstShard: 2, indexes: [*other]}

  collect: {candidates: &candidates {clusters: *grouping, firstShard: 2, closed: [1], examples: [*other],
                                     overlapWords: 13, positions: [*file, null]}, rate: 0.25}
  cover: {samples: [*file], rate: 0.25, clusters: 2, examples: [*other], weights: [1], earlier: null, tokens: 900,
          tokenizer: *file, keepBytes: 8000}
  rate: {candidates: *candidates, scorer: *file, leastScore: 0.5}
  cut: {ratings: [*file], clusters: 2, bytes: 8000, byExcerpts: true}
  withhold: {clusters: *grouping, seed: 0}
  decks with chosen documents:
    {grouping: {<<: *grouping, groups: 3, chosen: [null, *file]}, depths: [0, 0, 64], seeds: [1], tokenizer: *file}

  scan of a named source: {files: [*listed], reading: *reading, labelColumns: [a, b], quantileColumns: [c], fingerprints: true}
  quantiles: {counts: [3], shards: [&shardColumns {index: *file, columns: *other, copies: null}], samples: [*file]}
  classify: {shards: [*shardColumns], edges: [[0.5, null]], quality: {columns: [a]}, combinations: [[b, q1]], field: spec.a}
  assess: {draws: [{file: *file, whole: true, rows: 7}], centroids: {centroids.npy: *file}, lowCosine: 0.25}
  merge as before: {tallies: [*file], quality: null, method: balanced, labels: [c00, c01], earlier: *other, field: spec.a}
  contrast: {words: [*file], samples: [*other]}
  weigh:
    part: &corpusPart
      grouping:
        corpus:
          shards: [{shard: {<<: *shard, reading: *lenient}, index: *file, origin: {source: web, fingerprints: *other}}]
          reading: *reading
          profile: large
        groups: 2
        labels: [*file]
        sources: {web: {first: 0, groups: 2, groupOfLabel: *other}}
      firstShard: 3
      firstPosition: 70
  deal: {part: *corpusPart, lots: [[&band {seed: 1, deck: 0, start: 0, end: 18446744073709551616}]], tokenizer: *file}
  stack: {ranges: [{band: *band, before: 0, tokens: 9, numbers: [0]}], pieces: [*file]}
  sample: {part: *corpusPart, sampling: &sampling {seed: 0, groups: 2, bytes: 900, bySize: true}, domains: [null]}
  winnow: {documents: [*file], totals: [*other], sampling: *sampling, firstPositions: [0]}
  extract: {part: *corpusPart, positions: *file, domains: null}
