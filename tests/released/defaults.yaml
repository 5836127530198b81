# The defaults that keys leave out, by model. To add to it, run `python -m tests.support.released`.
Architecture: {family: llama, feedForward: (required), headWidth: null, heads: (required), keyValueHeads: null, layers: (required), width: (required)}
Argument: {digest: (required), file: (unkeyed), identity: (required), word: (unkeyed)}
ArmSpec: {backend: builtin, base: null, command: null, compute: null, data: null, evaluation: null, redo: {}, round: null, seeds: null, setup: null, suspend: false, tokens: null, training: null, weights: null}
Artifact: {path: (unkeyed), sha256: (required)}
Band: {deck: (required), end: (required), seed: (required), start: (required)}
Base: {arm: null, checkpoint: null, expectedLoss: null, preset: null, pretrainTokens: null, scratch: false, tolerance: 0.002}
BaseFiles: {balancingWeight: null, checkpoint: (required), optimiser: null}
BlockRange: {band: (required), before: (required), numbers: (required), tokens: (required)}
Bounds: {ceiling: null, floor: null}
Bracket: {bin: (required), weight: (required)}
Brackets: {clusters: (required), lots: (required), ratios: (required)}
Budget: {deviceHours: (required)}
Calibration: {alpha: (required), probes: (required), ratio: (required), tokensPerByte: (required)}
Candidates: {closed: (required), clusters: (required), examples: (required), firstShard: (required), overlapWords: (required), positions: null}
Card: {contents: (required), copies: null, dataSet: (required), focus: null, hubTokenizer: null, keywords: (required), screenedWords: null, seed: (required)}
ChatRef: {instructions: (required), name: (required), options: null, revision: (required), server: (unkeyed), weights: null}
Chunking: {alpha: null, beta: 32, long: {}, medium: {}, overflow: {}, short: {}}
Clustering: {clusters: 15, compute: {}, embedder: {}, fineClusters: 1000, labelColumn: null, maxShare: null, merge: balanced, mergeDistance: 0.9}
Clusters: {files: (required), groupOfLabel: null, names: null, sources: null}
Columns: {arrow: (required), asText: (required), rigid: []}
CommandRef: {arguments: (required), code: null, folder: (unkeyed)}
Compute: {devices: null, nodes: 1, profile: null}
Contents: {format: (required), of: (required), part: (required), scores: (required), sinks: (required)}
Copied: {documents: (required), positions: (required)}
Copy: {etag: null, sha256: (required), size: (required)}
Corpus: {inOrder: false, profile: null, reading: (required), shards: (required)}
Cut: {distinctDocuments: 0, documents: 0, extra: [], passes: 0, rank: 0.0, supply: null, tokens: 0}
DataSet: {achievedGeneralShare: null, achievedWeights: {}, byCluster: false, format: (required), generalShare: (required), standing: {}, taken: (required), weights: (required)}
Demand: {documents: 0, maxEpochs: (required), name: (required), tokens: (required)}
Depths: {further: [], ranks: (required), rooms: [], rounded: (required)}
Draw: {blocks: (required), distinctTokens: null, rows: (required), stream: (required)}
Embedder: {maxTokens: 256, mode: full, model: sentence-transformers/all-MiniLM-L6-v2, options: null, trustRemoteCode: false}
EmbedderRef: {maxTokens: (required), mode: (required), model: (required), options: null, trustRemoteCode: (unkeyed)}
Evaluation: {decontaminate: true, extra: [], limit: null, overlapWords: 13, suite: null, suiteUri: null, tasks: []}
ExportFile: {group: null, name: (required), split: (required), tokens: (required)}
ExportFolder: {card: null, holds: (required), onlyCopy: null, round: (required), uri: (required)}
ExportSettings: {arm: null, byCluster: null, compute: null, format: parquet, general: true, maxEpochs: null, ranks: 8, tokenizer: null, tokens: (required), uri: null, weights: null}
Feed: {deckRows: (required), focus: null, general: (required), generalShare: (required), maxEpochs: (required), outsourced: (required), repeatRows: null, runs: null, schedule: (required), seeds: (required), stock: (required), tokenizer: (required)}
Filter: {features: target, labels: (required), pilot: 2000, splits: (required)}
Fingerprints: {corpus: (required), files: (required), firstShard: (required)}
Focus: {tokens: (required)}
FocusSource: {clusters: (required), shares: (required)}
General: {duplicates: null, fromEnd: false, share: 0.3, skipDamaged: false, textColumn: text, uri: (required)}
GroupSize: {assuredTokens: (required), documents: (required), tokens: (required)}
GroupSupply: {assuredTokens: (required), grouping: (required), names: (required)}
Grouping: {chosen: null, corpus: (required), groupOfLabel: null, groups: (required), labels: null, sources: null}
GuardVerdict: {gain: (required), guard: (required), interval: (required), task: (required), verdict: (required)}
HarnessChanges: {more: [], templates: {}}
History: {changed: null, clusters: (required), contents: null, earlier: null, protocol: (required), runs: (required), source: (required), tasks: (required)}
HubModel: {name: (required), revision: (required)}
IndexedShard: {copies: null, index: (required), leaks: null, origin: null, shard: (required)}
Inventory: {columnsAsText: [], endToken: 0, features: null, files: [], sources: {}, vocabulary: 0}
JudgeRef: {name: (required), options: null, server: (unkeyed), weights: null}
Keep: {clusters: null, round: (required)}
Labels: {compute: {}, concurrency: 64, endpoint: null, method: (required), model: null, options: null, patienceSeconds: 300.0, timeoutSeconds: 600.0, uri: null}
Languages: {source: (required), target: (required)}
ListedFile: {etag: (required), name: (required), sha256: null, size: (required), uri: (required)}
LongBucket: {chunkTokens: 1024, contextTokens: 256, maxOutputTokens: 4096, upToTokens: 8192}
Measurement: {accuracy: null, loss: (required)}
MediumBucket: {chunkTokens: 1024, contextTokens: 256, maxOutputTokens: 4096, upToTokens: 2048}
Method: {chunking: (required), languages: (required), model: (required), reading: (required)}
Model: {backend: builtin, base: (required), command: null, compute: {}, tokens: (required), training: {}}
NamedSource: {clusters: null, domainColumn: null, duplicates: null, labelColumns: null, name: (required), quality: null, quantiles: null, skipDamaged: false, textColumn: text, uri: (required)}
NanochatRef: {commit: (required), tasks: null, tokenizer: (required)}
Observation: {name: (unkeyed), tasks: (required), unstated: null, weights: (required)}
ObservedWeights: {endpoint: (required), inKeys: (required), looked: (required), use: (required), weights: (required)}
Offer: {demands: (required), depths: (required), totals: (required)}
Order: {devices: 0, format: 1, id: (required), settings: (required)}
Origin: {fingerprints: (required), repeats: false, source: (required)}
Output: {compute: null, format: parquet, uri: null}
OverflowBucket: {chunkTokens: 1024, contextTokens: 256, maxOutputTokens: 4096}
Part: {firstPosition: (required), firstShard: (required), grouping: (required)}
PinnedFile: {sha256: (required), uri: (unkeyed)}
Pool: {compute: null, domainColumn: null, duplicates: null, quality: null, skipDamaged: false, sources: null, textColumn: text, uri: null}
PoolRuns: {changed: (required), clusters: (required), runs: (required)}
Portion: {files: (required), focusShares: null, grouping: (required), maxEpochs: (required), names: (required), sizes: [], tokens: (required), uris: []}
Precisions: {onCpus: (required), scoring: (required), training: (required)}
Prompting: {sourceTag: null, tagLast: null, targetTag: null, wordStart: null, words: ''}
Quality: {columns: (required), minEach: 2.0, minMean: 3.0}
QualitySplit: {threshold: (required), tokens: null}
Reading: {skipDamaged: false, textColumn: (required)}
RoundSpec: {budget: null, clustering: null, evaluation: null, export: null, focus: null, general: null, keep: null, pool: (required), proxy: null, redo: {}, search: null, seed: 0, suspend: false, target: null, tokenizer: {}, translation: null}
RunScores: {examples: (required), tasks: (required)}
Sampled: {documents: (required), texts: (required), totals: (required)}
Sampling: {bySize: false, bytes: (required), documents: 0, groups: (required), heldOut: false, seed: (required)}
Schedule: {batchRows: (required), context: (required), finalRateShare: (required), learningRate: (required), steps: (required), warmDownSteps: (required), warmUpSteps: (required)}
ScoredPart: {clusters: (required), part: (required), scores: (required)}
SearchSettings: {bounds: {}, ceiling: 1.0, floor: 0.0, iterations: [20, 10, 5], maxEpochs: 1.0, maxFailures: 2, objective: null, parallelism: null, repeatTokens: null, seed: 0, strategy: bayes, supplyTokens: null, warmStart: {}}
SearchState: {ceiling: (required), earlier: [], failed: [], floor: (required), guards: null, natural: null, objective: (required), passes: null, runs: (required), seed: (required), shares: (required), sources: null, start: (required), strategy: (required), tasks: (required)}
SentenceModelRef: {accelerator: (unkeyed), beams: (required), files: (required), prompting: (required)}
Served: {concurrency: 64, endpoint: null, patienceSeconds: 300.0, timeoutSeconds: 600.0}
Setup: {backend: (required), bases: (required), compute: (required), editions: {}, extra: (required), feed: (required), format: 1, limit: (required), microBatchTokens: (required), objective: (required), opensPrompts: (required), precisions: null, scratch: (required), tasks: (required)}
Shard: {documents: (required), name: (unkeyed), reading: null, sha256: (required), uri: (unkeyed)}
ShardColumns: {columns: (required), copies: (required), index: (required)}
ShardOf: {count: 1, index: 0}
ShardSetup: {compute: (required), format: 1, step: (required)}
ShardSpec: {chunking: {}, clusterColumn: cluster, compute: {}, filter: null, languages: (required), maxQuarantinedShare: 0.2, output: {}, redo: {}, setup: null, shard: {}, source: (required), suspend: false, translator: (required)}
Share: {end: (required), shards: (required), start: (required)}
Shipped: {contents: (required), files: (required), folder: (required), taken: (required)}
ShortBucket: {maxOutputTokens: 4096, upToTokens: 512}
Sink: {folder: (required), lastLot: (required), threshold: (required)}
Source: {skipDamaged: false, textColumn: text, uri: (required)}
SourceGroups: {first: (required), groupOfLabel: null, groups: (required)}
Span: {before: (required), end: (required), firstShard: (required), grouping: (required), start: (required), total: (required)}
Spreading: {comparesTexts: (required), endToken: (required), files: (required), format: (required), labels: (required), seed: (required), tokenizer: (required)}
Standing: {arm: null, pending: false, reason: null, verdicts: []}
Taken: {distinctDocuments: (required), documents: (required), passes: 0.0, tokens: (required), wanted: (required)}
Target: {backend: builtin, base: (required), baselines: [uniform, natural, affinity], command: null, compute: {}, domainMixtures: {}, maxSeeds: null, seeds: null, tokens: (required), topK: 1, training: {}}
Task: {guard: null, harness: null, maxNewTokens: 256, name: (required), shots: null, skipDamaged: false, stop: ["\n\nQuestion:"], textColumn: text, type: text, uri: null, use: both, weight: 1.0}
TaskPart: {examples: (required), name: (required), part: (required), scale: (required), scoring: null}
TaskScale: {chance: (required), examples: (required), weight: (required)}
TokenizerSettings: {vocabulary: 8192}
TrainerCode: {changed: (unkeyed), digest: (required), files: (unkeyed)}
Training: {batchTokens: null, context: null, finalRateShare: 0.05, learningRate: null, microBatchTokens: null, precision: null, warmUpShare: null}
TrainingData: {duplicates: null, skipDamaged: false, textColumn: text, uri: (required)}
TranslatedShare: {entries: (required), partitions: [], reading: (required), share: (required), texts: (required)}
Translation: {chunking: {}, compute: {}, filter: null, languages: (required), maxQuarantinedShare: 0.2, output: {}, parallelism: 16, shards: 1, translator: (required)}
TranslationFolder: {corpus: (required), holds: (required), onlyCopy: null, owners: (required), stale: (required), uri: (required)}
Translator: {backend: (required), beams: 1, concurrency: 64, endpoint: null, instructions: null, model: (required), options: null, patienceSeconds: 300.0, revision: null, timeoutSeconds: 600.0}
VectorDraw: {copies: null, file: (required), rows: (required), whole: (required)}
Verdict: {arm: (required), baseline: (required), coversExamples: false, examplesNeeded: null, gain: (required), guards: [], interval: (required), seeds: null, seedsNeeded: (required), sharesExamples: false, taskIntervals: {}, tasks: {}, verdict: (required)}
WarmStart: {rounds: [], tables: []}
WarmStartTable: {changed: null, metrics: null, uri: (required)}
adopt: {edition: 0, model: (required)}
affinity: {accelerator: (unkeyed), centroids: (required), edition: 0, embedder: (required), examples: (required), groups: (required)}
anneal: {balancingWeight: null, checkpoint: (required), compute: (unkeyed), draws: (required), edition: 0, microBatchTokens: (unkeyed), optimiser: (required), precision: null, schedule: (required), seed: (required), then: (unkeyed)}
assemble: {contents: (required), digest: (required), edition: 0, looked: (required), outlet: (required)}
assess: {centroids: (required), draws: (required), edition: 0, lowCosine: (required)}
assign: {centroids: (required), copies: null, edition: 0, indexes: (required), scores: (required), vectors: (required)}
benchmark: {backend: (required), checkpoint: (required), compute: (unkeyed), edition: 0, limit: (required), precision: null, tasks: (required)}
calibrate: {edition: 0, method: (required), shards: (required)}
census: {domains: (required), edition: 0, grouping: (required), names: (required), sampled: (unkeyed), seed: (required), tokenizer: (required)}
classify: {combinations: null, edges: (required), edition: 0, field: (unkeyed), quality: (required), shards: (required)}
collate: {columns: (required), edition: 0, format: (required), paths: (required)}
collect: {candidates: (required), edition: 0, rate: (required)}
contrast: {edition: 0, samples: (required), words: (required)}
convert: {edition: 0, tokenizer: (required)}
cover: {clusters: (required), earlier: (required), edition: 0, examples: (required), keepBytes: (required), rate: (required), samples: (required), tokenizer: (required), tokens: (required), weights: (required)}
cut: {byExcerpts: (required), bytes: (required), clusters: (required), edition: 0, ratings: (required)}
deal: {edition: 0, lots: (required), part: (required), tokenizer: (required)}
decks: {depths: (required), edition: 0, grouping: (required), seeds: (required), tokenizer: (required)}
decode: {context: (required), draws: (required), edition: 0, files: (required), longestDocument: (required), numbers: (required), ranks: (required), seed: (required), tokenizer: (required), validation: (required)}
deliver: {card: (unkeyed), clears: false, destination: (required), digest: (required), edition: 0, files: (required), folder: (required), looked: (required), rewrites: null, round: (required)}
domains: {clusters: (required), columns: (required), edition: 0, names: (required)}
embed: {accelerator: (unkeyed), edition: 0, embedder: (required), reading: (required), shard: (required)}
enrol: {edition: 0, folder: (required), name: (required), names: (required), remade: 0, shardNames: (required), span: (required), uris: (required)}
evaluate: {accelerator: (unkeyed), checkpoint: (required), context: (required), edition: 0, examples: (required), opensPrompts: (required), precision: null, scoring: null, tokenizer: (required)}
explain: {clusters: (required), edition: 0, moreRuns: (required), search: (required), tasks: (required), weights: (required)}
export: {byCluster: false, edition: 0, endToken: null, focused: false, format: (required), hasCopies: false, made: (unkeyed), partTokens: 0, portions: (required), ranks: (required), remade: 0, seed: (required), tokenizer: (required), tokenizerFiles: {}}
extract: {domains: (required), edition: 0, part: (required), positions: (required)}
fit: {centre: (required), draws: (required), edition: 0, fineClusters: (required), seed: (required)}
gather: {edition: 0, pilots: (required)}
gauge: {depths: (required), edition: 0, passes: (required), seed: (required), span: (required)}
grade: {accelerator: (unkeyed), edition: 0, labeller: (required), languages: (required), pilots: (required)}
histogram: {edition: 0, parts: (required), thresholds: (required)}
imitate: {edition: 0, language: (required), pilots: (required), seed: (required), withSource: (required)}
initialise: {context: (required), edition: 0, like: (required), seed: (required), tokenizer: (required)}
inspect: {config: (required), edition: 0}
judge: {arms: (required), baselines: (required), edition: 0, givenUp: [], guards: (required), maxSeeds: (required), objective: (required), tasks: (required)}
kinship: {edition: 0, examples: (required), samples: (required)}
label: {columns: (required), copies: null, edition: 0, indexes: (required), names: null}
mark: {copies: (required), edition: 0, firstShard: (required), indexes: (required)}
match: {batches: (required), edition: 0}
merge: {centroids: {}, clusters: 0, distance: 0.0, earlier: null, edition: 0, field: (unkeyed), labels: [], method: (required), quality: (required), seed: 0, tallies: (required)}
narrow: {edition: 0, histograms: (required), names: (required), splits: (required)}
outsource: {backend: (required), checkpoint: {}, compute: (unkeyed), depth: null, draws: (required), edition: 0, longestDocument: null, microBatchTokens: (unkeyed), precision: null, schedule: (required), seed: (required), shards: (unkeyed), then: (unkeyed), tokenizer: (required), validation: (required)}
pack: {directory: (required), edition: 0, files: (required), folder: (required), ranks: (required), remade: 0, spreading: (required), vocabulary: (required), without: []}
pick: {byCluster: (required), edition: 0, offers: (required), trainerRepeats: false}
pretrain: {architecture: (required), compute: (unkeyed), draws: (required), edition: 0, microBatchTokens: (unkeyed), precision: null, schedule: (required), seed: (required), then: (unkeyed), tokenizer: (required)}
propose: {count: (required), edition: 0, search: (required)}
quantiles: {counts: (required), edition: 0, quality: null, samples: [], shards: []}
quantise: {edition: 0, languages: (required), model: (required)}
rate: {candidates: (required), edition: 0, leastScore: (required), scorer: (required)}
receive: {edition: 0, files: (required)}
remember: {edition: 0, sighting: (required)}
resolve: {edition: 0, name: (required), request: (required), spec: (required)}
retrieve: {edition: 0, model: (required)}
sample: {domains: (required), edition: 0, part: (required), sampling: (required)}
scan: {domainColumn: null, edition: 0, files: (required), fingerprints: false, labelColumn: null, labelColumns: [], quantileColumns: [], reading: (required), scoreColumns: []}
scatter: {batch: (required), edition: 0, partitions: (required)}
score: {edition: 0, language: (required), model: (required), part: (required), withSource: (required)}
screen: {copies: null, edition: 0, reading: (required), shards: (required), tasks: (required), words: (required)}
select: {ceiling: (required), edition: 0, finalists: (required), search: (required)}
settle: {brackets: (required), counts: (required), edition: 0, thresholds: (required)}
shortlist: {clusters: (required), count: (required), edition: 0, labelled: (required), names: null, part: (required)}
sieve: {clusters: (required), edition: 0, parts: (required), scores: (required), splits: (required)}
sift: {brackets: (required), edition: 0, parts: (required), thresholds: (required)}
split: {edition: 0, files: (required), harness: null, harnessChanges: null, limit: (required), looked: null, maxNewTokens: 0, reading: (required), screensAll: false, shots: null, stop: [], type: (required), use: (required)}
spread: {candidates: (required), corpus: (required), cuts: (required), edition: 0, firstGroup: (required), names: (required), shardNames: (required), span: (required), spreading: (required), targets: (required)}
stack: {edition: 0, pieces: (required), ranges: (required)}
tabulate: {edition: 0, history: (required)}
tokenise: {depths: (required), edition: 0, seed: (required), span: (required), tokenizer: (required)}
tokenizer: {corpus: (required), edition: 0, sampled: (unkeyed), seed: (required), vocabulary: (required)}
transfer: {destination: (required), digest: (required), edition: 0, files: (required), folder: (required), looked: (required)}
translate: {calibration: (unkeyed), edition: 0, maxQuarantinedShare: (unkeyed), method: (required), names: null, share: (required)}
verify: {edition: 0, files: (required), folder: (required)}
weigh: {edition: 0, part: (required)}
winnow: {documents: (required), edition: 0, firstPositions: (required), sampling: (required), totals: (required)}
withhold: {clusters: (required), edition: 0, sampled: (unkeyed), seed: (required)}
