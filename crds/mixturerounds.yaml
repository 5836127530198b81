# Generated from engine/mixclimb/api by `make crds`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    mixclimb.dev/schema: d8bdb1b3e722b560
  name: mixturerounds.mixclimb.dev
spec:
  group: mixclimb.dev
  names:
    categories:
    - mixclimb
    kind: MixtureRound
    plural: mixturerounds
    singular: mixtureround
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.progress
      name: Progress
      type: string
    - jsonPath: .status.loss
      name: Loss
      type: number
    - jsonPath: .status.deviceHours
      name: Device-hours
      type: number
    - jsonPath: .status.waiting
      name: Waiting
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Clusters a corpus, searches for the best mixture of the clusters, and tests it against baselines.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            properties:
              name:
                maxLength: 63
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                type: string
            type: object
          spec:
            description: What to find a mixture of, and how. The round runs as far as its sections reach.
            properties:
              budget:
                description: A limit on what the round may spend.
                properties:
                  deviceHours:
                    description: Accelerators times the hours for which they run, failed attempts included. No step starts that would pass it.
                    exclusiveMinimum: true
                    minimum: 0
                    type: number
                required:
                - deviceHours
                type: object
              clustering:
                description: How the pool is cut into the clusters that a mixture weighs. With pool.sources, it may be left out.
                properties:
                  clusters:
                    default: 15
                    description: The number of clusters that mixtures weigh. The distance merge may give fewer.
                    maximum: 500
                    minimum: 2
                    type: integer
                  compute:
                    description: Where embedding runs. Each shard is a step of its own, on at most one device.
                    properties:
                      devices:
                        description: Accelerators for each pod.
                        maximum: 16
                        minimum: 1
                        type: integer
                      nodes:
                        default: 1
                        description: Pods that train together. One machine does the work of all.
                        maximum: 512
                        minimum: 1
                        type: integer
                      profile:
                        description: One of the installation's compute profiles. It has no effect on one machine.
                        maxLength: 24
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                        type: string
                    type: object
                  embedder:
                    description: Turns documents into vectors.
                    properties:
                      maxTokens:
                        default: 256
                        description: How much of the start of each document is embedded.
                        maximum: 32768
                        minimum: 8
                        type: integer
                      mode:
                        default: full
                        description: full runs the network. static takes the mean of its token vectors, which is far cheaper.
                        enum:
                        - full
                        - static
                        type: string
                      model:
                        default: sentence-transformers/all-MiniLM-L6-v2
                        description: 'A sentence-transformers model: its name on the Hugging Face hub, or a folder in a bucket or on this machine.'
                        maxLength: 1024
                        minLength: 1
                        pattern: ^(s3|obs)://[^/]|^([^:]|:[^/]|:/[^/])*(:/?)?$
                        type: string
                      options:
                        description: Values that replace those in the model's config.json.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      trustRemoteCode:
                        default: false
                        description: Lets the model's repository run its own Python code.
                        type: boolean
                    type: object
                  fineClusters:
                    default: 1000
                    description: The number of k-means centroids, in the pool or in each source that is embedded.
                    maximum: 100000
                    minimum: 2
                    type: integer
                  labelColumn:
                    description: Makes each value of this column a cluster, with no embedding.
                    maxLength: 1024
                    minLength: 1
                    type: string
                  maxShare:
                    description: 'The round stops if a cluster holds more of the pool. Default: 0.5, 0.75 for two; 1 for labels or sources.'
                    exclusiveMinimum: true
                    maximum: 1
                    minimum: 0
                    type: number
                  merge:
                    default: balanced
                    description: How fine clusters are merged. balanced gives clusters of similar size. distance is the CLIMB paper's way.
                    enum:
                    - balanced
                    - distance
                    type: string
                  mergeDistance:
                    default: 0.9
                    description: The distance merge fuses centroids that are closer than this.
                    exclusiveMinimum: true
                    maximum: 2
                    minimum: 0
                    type: number
                type: object
                x-kubernetes-validations:
                - message: compute takes one device and one node
                  rule: '((has(self.compute) && has(self.compute.devices)) ? self.compute.devices : 1) == 1 && ((has(self.compute) && has(self.compute.nodes)) ? self.compute.nodes : 1) == 1'
                - message: embedder, fineClusters, clusters and merge do not go with labelColumn, whose values are the clusters
                  rule: "!((has(self.labelColumn))) || ((!((has(self.embedder))) || (!(has(self.embedder) && has(self.embedder.options)) && self.embedder.model == \"sentence-transformers/all-MiniLM-L6-v2\" && self.embedder.mode == \"full\" && self.embedder.maxTokens == 256 && self.embedder.trustRemoteCode == false)) && self.fineClusters == 1000 && self.clusters == 15 && self.merge == 'balanced')"
                - message: 'mergeDistance goes with merge: distance'
                  rule: self.mergeDistance == 0.9 || self.merge == 'distance'
              evaluation:
                description: What models are scored on.
                properties:
                  decontaminate:
                    default: true
                    description: Keeps the documents that share a run of words with an example out of training and out of the export.
                    type: boolean
                  extra:
                    description: Tasks that are only reported, for the target model. Adding one trains nothing again.
                    items:
                      properties:
                        guard:
                          description: The mixture may be at most this much worse on the task than the natural one, in the objective's unit.
                          maximum: 1000
                          minimum: 0
                          type: number
                        harness:
                          description: The name of a task or group of lm-evaluation-harness, which then gives the examples and their prompts.
                          maxLength: 1024
                          minLength: 1
                          type: string
                        maxNewTokens:
                          default: 256
                          description: Generation ends after this many tokens, or half of the context.
                          maximum: 32768
                          minimum: 1
                          type: integer
                        name:
                          description: The task's name in reports and tables.
                          maxLength: 63
                          pattern: ^[A-Za-z0-9][-A-Za-z0-9_]*$
                          type: string
                        shots:
                          description: Solved examples in front of each question. They are taken from the task, and not scored.
                          maximum: 64
                          minimum: 0
                          type: integer
                        skipDamaged:
                          default: false
                          description: Leaves out, and counts, the lines that cannot be read.
                          type: boolean
                        stop:
                          default:
                          - "\n\nQuestion:"
                          description: Generation ends at any of these.
                          items:
                            maxLength: 1024
                            minLength: 1
                            type: string
                          maxItems: 16
                          type: array
                        textColumn:
                          default: text
                          description: The column of a text task.
                          maxLength: 1024
                          minLength: 1
                          type: string
                        type:
                          default: text
                          description: text scores bits per byte. choice reads question, choices and answer. generate reads question and answer.
                          enum:
                          - text
                          - choice
                          - generate
                          type: string
                        uri:
                          description: Its examples, as parquet, JSON Lines or text files. With harness, a folder of more task definitions.
                          maxLength: 1024
                          minLength: 1
                          pattern: ^hf://datasets/[A-Za-z0-9_.-]+/[A-Za-z0-9_.-]+(@[^/]|/|$)|^(s3|obs)://[^/]|^([^:]|:[^/]|:/[^/])*(:/?)?$
                          type: string
                        use:
                          default: both
                          description: both splits the examples by hash, half for the search and half for the verdicts.
                          enum:
                          - both
                          - search
                          - verdict
                          type: string
                        weight:
                          default: 1.0
                          description: The task's weight in the objective. With 0, every run is still scored on it.
                          maximum: 1000
                          minimum: 0
                          type: number
                      required:
                      - name
                      type: object
                      x-kubernetes-validations:
                      - message: give uri or harness
                        rule: (has(self.uri) || has(self.harness))
                      - message: type does not go with harness, whose task has its own
                        rule: "!((has(self.harness))) || (self.type == 'text')"
                      - message: 'shots does not go with type: text'
                        rule: "!(!(has(self.harness)) && self.type == 'text') || (((has(self.shots)) ? self.shots : 0) == 0)"
                      - message: 'stop goes with type: generate'
                        rule: self.type == 'generate' || self.stop == ["\n\nQuestion:"]
                      - message: 'guard goes with use: both, since the search keeps to it and the verdicts test it'
                        rule: "!((has(self.guard))) || (self.use == 'both')"
                    maxItems: 64
                    type: array
                  limit:
                    description: At most this many examples of each task for the search, and as many for the verdicts.
                    minimum: 1
                    type: integer
                  overlapWords:
                    default: 13
                    description: The length of that run. An example of 8 words or more that is shorter than this must be found whole.
                    maximum: 1000
                    minimum: 8
                    type: integer
                  suite:
                    description: A named set of public benchmarks, beside the tasks.
                    enum:
                    - stem
                    - german
                    type: string
                  suiteUri:
                    description: A folder with a <task>.jsonl for each of the suite's. Without it, lm-evaluation-harness fetches them.
                    maxLength: 1024
                    minLength: 1
                    pattern: ^(s3|obs)://[^/]|^([^:]|:[^/]|:/[^/])*(:/?)?$
                    type: string
                  tasks:
                    description: What the mixture should be good for.
                    items:
                      properties:
                        guard:
                          description: The mixture may be at most this much worse on the task than the natural one, in the objective's unit.
                          maximum: 1000
                          minimum: 0
                          type: number
                        harness:
                          description: The name of a task or group of lm-evaluation-harness, which then gives the examples and their prompts.
                          maxLength: 1024
                          minLength: 1
                          type: string
                        maxNewTokens:
                          default: 256
                          description: Generation ends after this many tokens, or half of the context.
                          maximum: 32768
                          minimum: 1
                          type: integer
                        name:
                          description: The task's name in reports and tables.
                          maxLength: 63
                          pattern: ^[A-Za-z0-9][-A-Za-z0-9_]*$
                          type: string
                        shots:
                          description: Solved examples in front of each question. They are taken from the task, and not scored.
                          maximum: 64
                          minimum: 0
                          type: integer
                        skipDamaged:
                          default: false
                          description: Leaves out, and counts, the lines that cannot be read.
                          type: boolean
                        stop:
                          default:
                          - "\n\nQuestion:"
                          description: Generation ends at any of these.
                          items:
                            maxLength: 1024
                            minLength: 1
                            type: string
                          maxItems: 16
                          type: array
                        textColumn:
                          default: text
                          description: The column of a text task.
                          maxLength: 1024
                          minLength: 1
                          type: string
                        type:
                          default: text
                          description: text scores bits per byte. choice reads question, choices and answer. generate reads question and answer.
                          enum:
                          - text
                          - choice
                          - generate
                          type: string
                        uri:
                          description: Its examples, as parquet, JSON Lines or text files. With harness, a folder of more task definitions.
                          maxLength: 1024
                          minLength: 1
                          pattern: ^hf://datasets/[A-Za-z0-9_.-]+/[A-Za-z0-9_.-]+(@[^/]|/|$)|^(s3|obs)://[^/]|^([^:]|:[^/]|:/[^/])*(:/?)?$
                          type: string
                        use:
                          default: both
                          description: both splits the examples by hash, half for the search and half for the verdicts.
                          enum:
                          - both
                          - search
                          - verdict
                          type: string
                        weight:
                          default: 1.0
                          description: The task's weight in the objective. With 0, every run is still scored on it.
                          maximum: 1000
                          minimum: 0
                          type: number
                      required:
                      - name
                      type: object
                      x-kubernetes-validations:
                      - message: give uri or harness
                        rule: (has(self.uri) || has(self.harness))
                      - message: type does not go with harness, whose task has its own
                        rule: "!((has(self.harness))) || (self.type == 'text')"
                      - message: 'shots does not go with type: text'
                        rule: "!(!(has(self.harness)) && self.type == 'text') || (((has(self.shots)) ? self.shots : 0) == 0)"
                      - message: 'stop goes with type: generate'
                        rule: self.type == 'generate' || self.stop == ["\n\nQuestion:"]
                      - message: 'guard goes with use: both, since the search keeps to it and the verdicts test it'
                        rule: "!((has(self.guard))) || (self.use == 'both')"
                    maxItems: 64
                    type: array
                type: object
                x-kubernetes-validations:
                - message: give tasks or a suite
                  rule: ((has(self.tasks)) && size(self.tasks) > 0) || (has(self.suite))
                - message: suiteUri goes with suite
                  rule: '!((has(self.suiteUri))) || ((has(self.suite)))'
                - message: tasks needs one whose weight is above 0
                  rule: '!(((has(self.tasks)) && size(self.tasks) > 0) && !(has(self.suite))) || (self.tasks.exists(t, t.weight > 0.0))'
                - message: an extra task takes no guard
                  rule: '!((has(self.extra))) || (!self.extra.exists(t, has(t.guard)))'
                - message: two tasks have one name
                  rule: '!((has(self.tasks))) || (self.tasks.all(a, self.tasks.exists_one(b, a.name == b.name)))'
                - message: two tasks have one name
                  rule: '!((has(self.extra))) || (self.extra.all(a, self.extra.exists_one(b, a.name == b.name)))'
                - message: two tasks have one name
                  rule: '!((has(self.tasks)) && (has(self.extra))) || (self.tasks.all(a, self.extra.all(b, a.name != b.name)))'
                - message: a task has the name of one of the suite's
                  rule: "!(((has(self.suite)) ? self.suite : \"\") == 'stem' && (has(self.tasks))) || (self.tasks.all(t, !(t.name in [\"arc_easy\", \"arc_challenge\", \"mmlu_stem\", \"gpqa_diamond\", \"gsm8k_cot\", \"math_cot_500\"])))"
                - message: a task has the name of one of the suite's
                  rule: "!(((has(self.suite)) ? self.suite : \"\") == 'stem' && (has(self.extra))) || (self.extra.all(t, !(t.name in [\"arc_easy\", \"arc_challenge\", \"mmlu_stem\", \"gpqa_diamond\", \"gsm8k_cot\", \"math_cot_500\"])))"
                - message: a task has the name of one of the suite's
                  rule: "!(((has(self.suite)) ? self.suite : \"\") == 'german' && (has(self.tasks))) || (self.tasks.all(t, !(t.name in [\"mmlu_de\", \"piqa_de\", \"hellaswag_de\", \"arc_challenge_de\"])))"
                - message: a task has the name of one of the suite's
                  rule: "!(((has(self.suite)) ? self.suite : \"\") == 'german' && (has(self.extra))) || (self.extra.all(t, !(t.name in [\"mmlu_de\", \"piqa_de\", \"hellaswag_de\", \"arc_challenge_de\"])))"
              export:
                description: Writes the chosen mixture as a data set.
                properties:
                  arm:
                    description: The arm whose mixture is exported, such as found-2 or natural. The default is found.
                    maxLength: 24
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                    type: string
                  byCluster:
                    description: Gives each group files of its own, beside a blend for the trainer, instead of one shuffled stream.
                    type: boolean
                  compute:
                    description: Where the export's steps run. It takes only a profile, such as one with more scratch disk.
                    properties:
                      devices:
                        description: Accelerators for each pod.
                        maximum: 16
                        minimum: 1
                        type: integer
                      nodes:
                        default: 1
                        description: Pods that train together. One machine does the work of all.
                        maximum: 512
                        minimum: 1
                        type: integer
                      profile:
                        description: One of the installation's compute profiles. It has no effect on one machine.
                        maxLength: 24
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                        type: string
                    type: object
                  format:
                    default: parquet
                    description: parquet, jsonl and nanochat hold text; megatron, datatrove and olmo, tokens. weights lists the pool by group.
                    enum:
                    - parquet
                    - jsonl
                    - nanochat
                    - megatron
                    - datatrove
                    - olmo
                    - weights
                    type: string
                  general:
                    default: true
                    description: Includes the general data at its share, as every run of the round did.
                    type: boolean
                  maxEpochs:
                    description: How many times the data set may hold a cluster. The default is search.maxEpochs.
                    maximum: 100
                    minimum: 1
                    type: number
                  ranks:
                    default: 8
                    description: 'For nanochat: the number of ranks that will read the shards, or a multiple of it.'
                    maximum: 4096
                    minimum: 1
                    type: integer
                  tokenizer:
                    description: A tokenizer's name on the Hugging Face hub, or its folder. The default is the target's, or else the proxy's.
                    maxLength: 1024
                    minLength: 1
                    pattern: ^(s3|obs)://[^/]|^([^:]|:[^/]|:/[^/])*(:/?)?$
                    type: string
                  tokens:
                    description: The size of the data set, general data included.
                    maxLength: 32
                    maximum: 1000000000000000
                    minimum: 1
                    pattern: ^(0*[1-9][0-9]*(\.[0-9]{0,0}0*)?)$|^(0*[1-9][0-9]*(\.[0-9]{0,3}0*)?|0+\.[0-9]{0,2}[1-9]0*)K$|^(0*[1-9][0-9]*(\.[0-9]{0,6}0*)?|0+\.[0-9]{0,5}[1-9]0*)M$|^(0*[1-9][0-9]*(\.[0-9]{0,9}0*)?|0+\.[0-9]{0,8}[1-9]0*)B$|^(0*[1-9][0-9]*(\.[0-9]{0,12}0*)?|0+\.[0-9]{0,11}[1-9]0*)T$
                    x-kubernetes-int-or-string: true
                  uri:
                    description: A folder of its own, to which the data set is copied. Without it, the data set stays in the store.
                    maxLength: 1024
                    minLength: 1
                    pattern: ^(s3|obs)://[^/]|^([^:]|:[^/]|:/[^/])*(:/?)?$
                    type: string
                  weights:
                    additionalProperties:
                      maximum: 1
                      minimum: 0
                      type: number
                    description: A mixture of your own, in place of an arm's. A cluster that is left out gets none.
                    maxProperties: 500
                    minProperties: 1
                    type: object
                    x-kubernetes-validations:
                    - message: they must add up to 1
                      rule: '[self.map(k, self[k])].all(w, w.sum() > 0.97999 && w.sum() < 1.02001)'
                required:
                - tokens
                type: object
                x-kubernetes-validations:
                - message: give arm or weights, and not both
                  rule: '!((has(self.arm)) && (has(self.weights)))'
                - message: byCluster does not go with the formats nanochat and weights
                  rule: "!(((has(self.byCluster)) ? self.byCluster : false)) || (!(self.format in ['nanochat', 'weights']))"
                - message: compute takes only a profile
                  rule: '!(has(self.compute) && has(self.compute.devices)) && ((has(self.compute) && has(self.compute.nodes)) ? self.compute.nodes : 1) == 1'
              focus:
                description: Chooses the documents that serve the search's tasks, and offers them to the search as one more group.
                properties:
                  tokens:
                    description: The run that the documents are chosen for, general data included. The export may be no larger.
                    maxLength: 32
                    maximum: 1000000000000000
                    minimum: 1
                    pattern: ^(0*[1-9][0-9]*(\.[0-9]{0,0}0*)?)$|^(0*[1-9][0-9]*(\.[0-9]{0,3}0*)?|0+\.[0-9]{0,2}[1-9]0*)K$|^(0*[1-9][0-9]*(\.[0-9]{0,6}0*)?|0+\.[0-9]{0,5}[1-9]0*)M$|^(0*[1-9][0-9]*(\.[0-9]{0,9}0*)?|0+\.[0-9]{0,8}[1-9]0*)B$|^(0*[1-9][0-9]*(\.[0-9]{0,12}0*)?|0+\.[0-9]{0,11}[1-9]0*)T$
                    x-kubernetes-int-or-string: true
                required:
                - tokens
                type: object
              general:
                description: Text that every run also trains on, against forgetting.
                properties:
                  duplicates:
                    description: drop, the default, counts copies that differ only in spacing as one document. keep is for deliberate repeats.
                    enum:
                    - drop
                    - keep
                    type: string
                  fromEnd:
                    default: false
                    description: Takes files from the end of the listing, one after another, and reads no more of them than are needed.
                    type: boolean
                  share:
                    default: 0.3
                    description: The share of every run's tokens that comes from here.
                    exclusiveMaximum: true
                    maximum: 1
                    minimum: 0
                    type: number
                  skipDamaged:
                    default: false
                    description: Leaves out, and counts, the lines and the ends of files that cannot be read, instead of stopping.
                    type: boolean
                  textColumn:
                    default: text
                    description: The column that holds each document's text. A dot reaches into a nested column.
                    maxLength: 1024
                    minLength: 1
                    type: string
                  uri:
                    description: 'Parquet, JSON Lines or text: s3://, obs://, hf://datasets/, or a file, folder or glob relative to this file.'
                    maxLength: 1024
                    minLength: 1
                    pattern: ^hf://datasets/[A-Za-z0-9_.-]+/[A-Za-z0-9_.-]+(@[^/]|/|$)|^(s3|obs)://[^/]|^([^:]|:[^/]|:/[^/])*(:/?)?$
                    type: string
                required:
                - uri
                type: object
              keep:
                description: Keeps an earlier round's tokenizer, bases, centroids and quantiles, although the pool has changed.
                properties:
                  clusters:
                    description: false keeps only the tokenizer and the bases, and finds the centroids and the quantiles anew.
                    type: boolean
                  round:
                    description: A round in the same store. With this round's own name, each run keeps what the one before it had.
                    maxLength: 63
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                required:
                - round
                type: object
              pool:
                description: The corpus to find a mixture of.
                properties:
                  compute:
                    description: The profile of the steps that read, count and tokenise the pool and the general data.
                    properties:
                      devices:
                        description: Accelerators for each pod.
                        maximum: 16
                        minimum: 1
                        type: integer
                      nodes:
                        default: 1
                        description: Pods that train together. One machine does the work of all.
                        maximum: 512
                        minimum: 1
                        type: integer
                      profile:
                        description: One of the installation's compute profiles. It has no effect on one machine.
                        maxLength: 24
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                        type: string
                    type: object
                  domainColumn:
                    description: A column of labels, such as each document's origin. It describes clusters and serves domainMixtures.
                    maxLength: 1024
                    minLength: 1
                    type: string
                  duplicates:
                    description: drop, the default, counts copies that differ only in spacing as one document. keep is for deliberate repeats.
                    enum:
                    - drop
                    - keep
                    type: string
                  quality:
                    description: Drops fine clusters of low quality. In a named source that is not embedded, it drops single documents.
                    properties:
                      columns:
                        description: Columns of scores, where higher is better.
                        items:
                          maxLength: 1024
                          minLength: 1
                          type: string
                        maxItems: 32
                        minItems: 1
                        type: array
                      minEach:
                        default: 2.0
                        description: A fine cluster is dropped if any column's mean is lower.
                        type: number
                      minMean:
                        default: 3.0
                        description: A fine cluster is dropped if the mean of its columns' means is lower.
                        type: number
                    required:
                    - columns
                    type: object
                  skipDamaged:
                    default: false
                    description: Leaves out, and counts, the lines and the ends of files that cannot be read, instead of stopping.
                    type: boolean
                  sources:
                    description: 'In place of uri: corpora with names and columns of their own. A text that two hold counts in the first.'
                    items:
                      properties:
                        clusters:
                          description: 'Embeds the source, and splits it into this many clusters: NAME-c00, NAME-c01 and so on.'
                          maximum: 500
                          minimum: 2
                          type: integer
                        domainColumn:
                          description: A column of labels, such as each document's origin. It describes clusters and serves domainMixtures.
                          maxLength: 1024
                          minLength: 1
                          type: string
                        duplicates:
                          description: drop, the default, counts copies that differ only in spacing as one document. keep is for deliberate repeats.
                          enum:
                          - drop
                          - keep
                          type: string
                        labelColumns:
                          description: Makes a cluster of each combination of these columns' values, such as NAME-physics-en.
                          items:
                            maxLength: 1024
                            minLength: 1
                            type: string
                          maxItems: 8
                          minItems: 1
                          type: array
                        name:
                          description: Names its clusters. Without clusters, labelColumns or quantiles, the source is one cluster of this name.
                          maxLength: 48
                          pattern: ^[a-z0-9]([-_a-z0-9]*[a-z0-9])?$
                          type: string
                        quality:
                          description: Drops fine clusters of low quality. In a named source that is not embedded, it drops single documents.
                          properties:
                            columns:
                              description: Columns of scores, where higher is better.
                              items:
                                maxLength: 1024
                                minLength: 1
                                type: string
                              maxItems: 32
                              minItems: 1
                              type: array
                            minEach:
                              default: 2.0
                              description: A fine cluster is dropped if any column's mean is lower.
                              type: number
                            minMean:
                              default: 3.0
                              description: A fine cluster is dropped if the mean of its columns' means is lower.
                              type: number
                          required:
                          - columns
                          type: object
                        quantiles:
                          additionalProperties:
                            maximum: 100
                            minimum: 2
                            type: integer
                          description: 'Also cuts by numeric columns: {score: 3} gives thirds, from NAME-score-q1, the lowest, to NAME-score-q3.'
                          maxProperties: 4
                          minProperties: 1
                          type: object
                        skipDamaged:
                          default: false
                          description: Leaves out, and counts, the lines and the ends of files that cannot be read, instead of stopping.
                          type: boolean
                        textColumn:
                          default: text
                          description: The column that holds each document's text. A dot reaches into a nested column.
                          maxLength: 1024
                          minLength: 1
                          type: string
                        uri:
                          description: 'Parquet, JSON Lines or text: s3://, obs://, hf://datasets/, or a file, folder or glob relative to this file.'
                          maxLength: 1024
                          minLength: 1
                          pattern: ^hf://datasets/[A-Za-z0-9_.-]+/[A-Za-z0-9_.-]+(@[^/]|/|$)|^(s3|obs)://[^/]|^([^:]|:[^/]|:/[^/])*(:/?)?$
                          type: string
                      required:
                      - uri
                      - name
                      type: object
                      x-kubernetes-validations:
                      - message: clusters does not go with labelColumns or quantiles
                        rule: '!((has(self.clusters))) || (!(has(self.labelColumns) || has(self.quantiles)))'
                      - message: labelColumns and quantiles name one column twice
                        rule: '!((has(self.labelColumns))) || (self.labelColumns.all(a, self.labelColumns.exists_one(b, a == b)) && (!(has(self.quantiles)) || self.labelColumns.all(a, !(a in self.quantiles))))'
                    maxItems: 100
                    minItems: 1
                    type: array
                  textColumn:
                    default: text
                    description: The column that holds each document's text. A dot reaches into a nested column.
                    maxLength: 1024
                    minLength: 1
                    type: string
                  uri:
                    description: 'Parquet, JSON Lines or text: s3://, obs://, hf://datasets/, or a file, folder or glob relative to this file.'
                    maxLength: 1024
                    minLength: 1
                    pattern: ^hf://datasets/[A-Za-z0-9_.-]+/[A-Za-z0-9_.-]+(@[^/]|/|$)|^(s3|obs)://[^/]|^([^:]|:[^/]|:/[^/])*(:/?)?$
                    type: string
                type: object
                x-kubernetes-validations:
                - message: give either uri or sources
                  rule: (has(self.uri)) != (has(self.sources))
                - message: compute takes only a profile
                  rule: '!(has(self.compute) && has(self.compute.devices)) && ((has(self.compute) && has(self.compute.nodes)) ? self.compute.nodes : 1) == 1'
                - message: two sources have one name
                  rule: '!((has(self.sources))) || (self.sources.all(a, self.sources.exists_one(b, a.name == b.name)))'
                - message: sources goes only with compute; give the other fields to each source that needs them
                  rule: "!((has(self.sources))) || (!(has(self.duplicates) || has(self.domainColumn) || has(self.quality)) && self.textColumn == 'text' && !self.skipDamaged)"
              proxy:
                description: The small model that tries mixtures.
                properties:
                  backend:
                    default: builtin
                    description: The trainer.
                    enum:
                    - builtin
                    - nanochat
                    - command
                    type: string
                  base:
                    description: The model that every run starts from.
                    properties:
                      arm:
                        description: A finished TargetArm in the same store. Each seed starts from the checkpoint of that arm's seed.
                        maxLength: 63
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                      checkpoint:
                        description: 'A pretrained model: its name on the Hugging Face hub, or a folder.'
                        maxLength: 1024
                        minLength: 1
                        pattern: ^(s3|obs)://[^/]|^([^:]|:[^/]|:/[^/])*(:/?)?$
                        type: string
                      expectedLoss:
                        description: The untouched base must score this, or nothing is annealed from it.
                        type: number
                      preset:
                        description: A model that mixclimb pretrains, on the general data, or on the pool if there is none.
                        enum:
                        - nano
                        - micro
                        - mini
                        - small
                        - d20
                        - d28
                        - qwen3-0.6b
                        type: string
                      pretrainTokens:
                        description: How long the preset is pretrained.
                        maxLength: 32
                        maximum: 1000000000000000
                        minimum: 1
                        pattern: ^(0*[1-9][0-9]*(\.[0-9]{0,0}0*)?)$|^(0*[1-9][0-9]*(\.[0-9]{0,3}0*)?|0+\.[0-9]{0,2}[1-9]0*)K$|^(0*[1-9][0-9]*(\.[0-9]{0,6}0*)?|0+\.[0-9]{0,5}[1-9]0*)M$|^(0*[1-9][0-9]*(\.[0-9]{0,9}0*)?|0+\.[0-9]{0,8}[1-9]0*)B$|^(0*[1-9][0-9]*(\.[0-9]{0,12}0*)?|0+\.[0-9]{0,11}[1-9]0*)T$
                        x-kubernetes-int-or-string: true
                      scratch:
                        default: false
                        description: Takes only the shape and the tokenizer. Each seed starts from random weights of its own, with a warm-up.
                        type: boolean
                      tolerance:
                        default: 0.002
                        description: How far from expectedLoss it may be.
                        exclusiveMinimum: true
                        minimum: 0
                        type: number
                    type: object
                    x-kubernetes-validations:
                    - message: give one of preset, checkpoint and arm
                      rule: '[(has(self.preset)), (has(self.checkpoint)), (has(self.arm))].exists_one(given, given)'
                    - message: a preset needs either pretrainTokens or scratch, and pretrainTokens goes with no other
                      rule: ((has(self.preset)) && !self.scratch) == (has(self.pretrainTokens))
                    - message: expectedLoss does not go with scratch
                      rule: '!(self.scratch) || (!(has(self.expectedLoss)))'
                  command:
                    description: 'For the command backend: your trainer and its arguments. The path of a JSON description is added to them.'
                    items:
                      maxLength: 1024
                      minLength: 1
                      type: string
                    maxItems: 64
                    minItems: 1
                    type: array
                  compute:
                    description: Where training and evaluation run.
                    properties:
                      devices:
                        description: Accelerators for each pod.
                        maximum: 16
                        minimum: 1
                        type: integer
                      nodes:
                        default: 1
                        description: Pods that train together. One machine does the work of all.
                        maximum: 512
                        minimum: 1
                        type: integer
                      profile:
                        description: One of the installation's compute profiles. It has no effect on one machine.
                        maxLength: 24
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                        type: string
                    type: object
                  tokens:
                    description: The budget of one run, general data included. It is rounded down to whole batches.
                    maxLength: 32
                    maximum: 1000000000000000
                    minimum: 1
                    pattern: ^(0*[1-9][0-9]*(\.[0-9]{0,0}0*)?)$|^(0*[1-9][0-9]*(\.[0-9]{0,3}0*)?|0+\.[0-9]{0,2}[1-9]0*)K$|^(0*[1-9][0-9]*(\.[0-9]{0,6}0*)?|0+\.[0-9]{0,5}[1-9]0*)M$|^(0*[1-9][0-9]*(\.[0-9]{0,9}0*)?|0+\.[0-9]{0,8}[1-9]0*)B$|^(0*[1-9][0-9]*(\.[0-9]{0,12}0*)?|0+\.[0-9]{0,11}[1-9]0*)T$
                    x-kubernetes-int-or-string: true
                  training:
                    description: Settings of the trainer.
                    properties:
                      batchTokens:
                        description: Tokens in one optimiser step, over all ranks. The default is the preset's, or 32 sequences.
                        maxLength: 32
                        maximum: 1000000000000000
                        minimum: 1
                        pattern: ^(0*[1-9][0-9]*(\.[0-9]{0,0}0*)?)$|^(0*[1-9][0-9]*(\.[0-9]{0,3}0*)?|0+\.[0-9]{0,2}[1-9]0*)K$|^(0*[1-9][0-9]*(\.[0-9]{0,6}0*)?|0+\.[0-9]{0,5}[1-9]0*)M$|^(0*[1-9][0-9]*(\.[0-9]{0,9}0*)?|0+\.[0-9]{0,8}[1-9]0*)B$|^(0*[1-9][0-9]*(\.[0-9]{0,12}0*)?|0+\.[0-9]{0,11}[1-9]0*)T$
                        x-kubernetes-int-or-string: true
                      context:
                        description: Tokens in one sequence. The default is the preset's, or the checkpoint's up to 2,048.
                        maximum: 131072
                        minimum: 16
                        type: integer
                      finalRateShare:
                        default: 0.05
                        description: The share of that rate at which annealing ends.
                        maximum: 1
                        minimum: 0
                        type: number
                      learningRate:
                        description: The rate at which annealing starts. The default is the preset's, or 0.00005.
                        exclusiveMinimum: true
                        maximum: 1
                        minimum: 0
                        type: number
                      microBatchTokens:
                        description: Tokens that a device takes at once. The default is what fits, or 4,096 on a CPU, or one sequence for nanochat.
                        maxLength: 32
                        maximum: 1000000000000000
                        minimum: 1
                        pattern: ^(0*[1-9][0-9]*(\.[0-9]{0,0}0*)?)$|^(0*[1-9][0-9]*(\.[0-9]{0,3}0*)?|0+\.[0-9]{0,2}[1-9]0*)K$|^(0*[1-9][0-9]*(\.[0-9]{0,6}0*)?|0+\.[0-9]{0,5}[1-9]0*)M$|^(0*[1-9][0-9]*(\.[0-9]{0,9}0*)?|0+\.[0-9]{0,8}[1-9]0*)B$|^(0*[1-9][0-9]*(\.[0-9]{0,12}0*)?|0+\.[0-9]{0,11}[1-9]0*)T$
                        x-kubernetes-int-or-string: true
                      precision:
                        description: What training computes in. The default is bfloat16 on accelerators, and on CPUs what the store first used.
                        enum:
                        - bfloat16
                        - float32
                        type: string
                      warmUpShare:
                        description: The share of the steps over which the rate first rises. The default is none, or 0.05 from scratch.
                        maximum: 0.5
                        minimum: 0
                        type: number
                    type: object
                required:
                - base
                - tokens
                type: object
                x-kubernetes-validations:
                - message: 'command goes with backend: command; give both or neither'
                  rule: (self.backend == 'command') == (has(self.command))
                - message: 'base: nanochat takes a checkpoint, or pretrains d20 or d28'
                  rule: "!(self.backend == 'nanochat' && (has(self.base))) || (!(has(self.base) && has(self.base.arm)) && !self.base.scratch && ((has(self.base) && has(self.base.preset)) ? self.base.preset : \"d20\") in [\"d20\", \"d28\"])"
                - message: 'training: nanochat takes its rates from the checkpoint, and does not warm up'
                  rule: "!(self.backend == 'nanochat') || (!(has(self.training) && has(self.training.learningRate)) && ((has(self.training) && has(self.training.warmUpShare)) ? self.training.warmUpShare : 0.0) == 0.0)"
                - message: 'training: nanochat takes context and batchTokens from the checkpoint'
                  rule: "!(self.backend == 'nanochat' && (has(self.base) && has(self.base.checkpoint))) || (!(has(self.training) && has(self.training.context) || has(self.training) && has(self.training.batchTokens)))"
                - message: 'compute: nanochat needs a power of two of ranks'
                  rule: "!(self.backend == 'nanochat') || (8192 % (((has(self.compute) && has(self.compute.devices)) ? self.compute.devices : 1) * ((has(self.compute) && has(self.compute.nodes)) ? self.compute.nodes : 1)) == 0)"
              redo:
                additionalProperties:
                  maximum: 1000000000
                  minimum: 0
                  type: integer
                description: "Raise a stage's number, as in {arms: 1}, to have it done again. all stands for every stage."
                maxProperties: 16
                type: object
              search:
                description: How mixtures are tried.
                properties:
                  bounds:
                    additionalProperties:
                      properties:
                        ceiling:
                          description: The cluster's largest weight.
                          maximum: 1
                          minimum: 0
                          type: number
                        floor:
                          description: The cluster's smallest weight.
                          maximum: 1
                          minimum: 0
                          type: number
                      type: object
                    description: Floors and ceilings of single clusters, by name, in place of the two above. focus can have its own too.
                    maxProperties: 500
                    type: object
                  ceiling:
                    default: 1.0
                    description: The largest weight of any cluster.
                    maximum: 1
                    minimum: 0
                    type: number
                  floor:
                    default: 0.0
                    description: The smallest weight of any cluster.
                    maximum: 1
                    minimum: 0
                    type: number
                  iterations:
                    default:
                    - 20
                    - 10
                    - 5
                    description: The number of proxy runs in each iteration.
                    items:
                      maximum: 1024
                      minimum: 1
                      type: integer
                    maxItems: 64
                    minItems: 1
                    type: array
                  maxEpochs:
                    default: 1.0
                    description: How many times one run may pass over a cluster.
                    maximum: 100
                    minimum: 1
                    type: number
                  maxFailures:
                    default: 2
                    description: The search goes on without this many proxy runs that fail for good. One more stops the round.
                    maximum: 1024
                    minimum: 0
                    type: integer
                  objective:
                    description: loss (bits per byte), centred accuracy, or a blend by their noise. The default is loss; with nanochat, blend.
                    enum:
                    - loss
                    - accuracy
                    - blend
                    type: string
                  parallelism:
                    description: At most this many proxy runs at once. It never changes a result.
                    minimum: 1
                    type: integer
                  repeatTokens:
                    description: "With maxEpochs, runs repeat a cluster as often as a run of this size would. Default: the spec's largest."
                    maxLength: 32
                    maximum: 1000000000000000
                    minimum: 1
                    pattern: ^(0*[1-9][0-9]*(\.[0-9]{0,0}0*)?)$|^(0*[1-9][0-9]*(\.[0-9]{0,3}0*)?|0+\.[0-9]{0,2}[1-9]0*)K$|^(0*[1-9][0-9]*(\.[0-9]{0,6}0*)?|0+\.[0-9]{0,5}[1-9]0*)M$|^(0*[1-9][0-9]*(\.[0-9]{0,9}0*)?|0+\.[0-9]{0,8}[1-9]0*)B$|^(0*[1-9][0-9]*(\.[0-9]{0,12}0*)?|0+\.[0-9]{0,11}[1-9]0*)T$
                    x-kubernetes-int-or-string: true
                  seed:
                    default: 0
                    description: Seeds the proposals, and nothing else.
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                  strategy:
                    default: bayes
                    description: How mixtures are proposed and picked.
                    enum:
                    - bayes
                    - climb
                    - climbmix
                    - regmix
                    - random
                    type: string
                  supplyTokens:
                    description: Proposes only mixtures that the pool can supply for a run of this size, as well as for a proxy run.
                    maxLength: 32
                    maximum: 1000000000000000
                    minimum: 1
                    pattern: ^(0*[1-9][0-9]*(\.[0-9]{0,0}0*)?)$|^(0*[1-9][0-9]*(\.[0-9]{0,3}0*)?|0+\.[0-9]{0,2}[1-9]0*)K$|^(0*[1-9][0-9]*(\.[0-9]{0,6}0*)?|0+\.[0-9]{0,5}[1-9]0*)M$|^(0*[1-9][0-9]*(\.[0-9]{0,9}0*)?|0+\.[0-9]{0,8}[1-9]0*)B$|^(0*[1-9][0-9]*(\.[0-9]{0,12}0*)?|0+\.[0-9]{0,11}[1-9]0*)T$
                    x-kubernetes-int-or-string: true
                  warmStart:
                    description: Runs that the search learns from without repeating them.
                    properties:
                      rounds:
                        description: Earlier rounds in the same store.
                        items:
                          maxLength: 63
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                          type: string
                        maxItems: 32
                        type: array
                      tables:
                        description: Tables of runs, with columns named after this round's clusters and tasks.
                        items:
                          properties:
                            changed:
                              description: The clusters or sources added, removed or altered since these runs, for rows that do not state their clusters.
                              items:
                                maxLength: 1024
                                minLength: 1
                                type: string
                              maxItems: 500
                              type: array
                            metrics:
                              description: A second CSV file, if the tasks' scores are not in the first. Rows are joined by id.
                              maxLength: 1024
                              minLength: 1
                              pattern: ^(s3|obs)://[^/]|^([^:]|:[^/]|:/[^/])*(:/?)?$
                              type: string
                            uri:
                              description: A CSV file with one run in each row, and a column for each cluster.
                              maxLength: 1024
                              minLength: 1
                              pattern: ^(s3|obs)://[^/]|^([^:]|:[^/]|:/[^/])*(:/?)?$
                              type: string
                          required:
                          - uri
                          type: object
                        maxItems: 32
                        type: array
                    type: object
                type: object
              seed:
                default: 0
                description: Seeds the clustering, the tokenizer, the base models and the order of the data.
                maximum: 2147483647
                minimum: 0
                type: integer
              suspend:
                default: false
                description: Pauses the work. Runs save their state and stop, and go on from there when this is false again.
                type: boolean
              target:
                description: The larger model on which the chosen mixture meets its baselines.
                properties:
                  backend:
                    default: builtin
                    description: The trainer.
                    enum:
                    - builtin
                    - nanochat
                    - command
                    type: string
                  base:
                    description: The model that every run starts from.
                    properties:
                      arm:
                        description: A finished TargetArm in the same store. Each seed starts from the checkpoint of that arm's seed.
                        maxLength: 63
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                      checkpoint:
                        description: 'A pretrained model: its name on the Hugging Face hub, or a folder.'
                        maxLength: 1024
                        minLength: 1
                        pattern: ^(s3|obs)://[^/]|^([^:]|:[^/]|:/[^/])*(:/?)?$
                        type: string
                      expectedLoss:
                        description: The untouched base must score this, or nothing is annealed from it.
                        type: number
                      preset:
                        description: A model that mixclimb pretrains, on the general data, or on the pool if there is none.
                        enum:
                        - nano
                        - micro
                        - mini
                        - small
                        - d20
                        - d28
                        - qwen3-0.6b
                        type: string
                      pretrainTokens:
                        description: How long the preset is pretrained.
                        maxLength: 32
                        maximum: 1000000000000000
                        minimum: 1
                        pattern: ^(0*[1-9][0-9]*(\.[0-9]{0,0}0*)?)$|^(0*[1-9][0-9]*(\.[0-9]{0,3}0*)?|0+\.[0-9]{0,2}[1-9]0*)K$|^(0*[1-9][0-9]*(\.[0-9]{0,6}0*)?|0+\.[0-9]{0,5}[1-9]0*)M$|^(0*[1-9][0-9]*(\.[0-9]{0,9}0*)?|0+\.[0-9]{0,8}[1-9]0*)B$|^(0*[1-9][0-9]*(\.[0-9]{0,12}0*)?|0+\.[0-9]{0,11}[1-9]0*)T$
                        x-kubernetes-int-or-string: true
                      scratch:
                        default: false
                        description: Takes only the shape and the tokenizer. Each seed starts from random weights of its own, with a warm-up.
                        type: boolean
                      tolerance:
                        default: 0.002
                        description: How far from expectedLoss it may be.
                        exclusiveMinimum: true
                        minimum: 0
                        type: number
                    type: object
                    x-kubernetes-validations:
                    - message: give one of preset, checkpoint and arm
                      rule: '[(has(self.preset)), (has(self.checkpoint)), (has(self.arm))].exists_one(given, given)'
                    - message: a preset needs either pretrainTokens or scratch, and pretrainTokens goes with no other
                      rule: ((has(self.preset)) && !self.scratch) == (has(self.pretrainTokens))
                    - message: expectedLoss does not go with scratch
                      rule: '!(self.scratch) || (!(has(self.expectedLoss)))'
                  baselines:
                    default:
                    - uniform
                    - natural
                    - affinity
                    description: uniform is even, natural goes by size, affinity by the search's examples. strongest is the proxy's best.
                    items:
                      enum:
                      - uniform
                      - natural
                      - affinity
                      - strongest
                      type: string
                    maxItems: 4
                    type: array
                  command:
                    description: 'For the command backend: your trainer and its arguments. The path of a JSON description is added to them.'
                    items:
                      maxLength: 1024
                      minLength: 1
                      type: string
                    maxItems: 64
                    minItems: 1
                    type: array
                  compute:
                    description: Where training and evaluation run.
                    properties:
                      devices:
                        description: Accelerators for each pod.
                        maximum: 16
                        minimum: 1
                        type: integer
                      nodes:
                        default: 1
                        description: Pods that train together. One machine does the work of all.
                        maximum: 512
                        minimum: 1
                        type: integer
                      profile:
                        description: One of the installation's compute profiles. It has no effect on one machine.
                        maxLength: 24
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                        type: string
                    type: object
                  domainMixtures:
                    additionalProperties:
                      additionalProperties:
                        maximum: 1
                        minimum: 0
                        type: number
                      maxProperties: 500
                      minProperties: 1
                      type: object
                      x-kubernetes-validations:
                      - message: they must add up to 1
                        rule: '[self.map(k, self[k])].all(w, w.sum() > 0.97999 && w.sum() < 1.02001)'
                    description: 'More baselines, by name: each gives weights to the values of pool.domainColumn.'
                    maxProperties: 8
                    type: object
                  maxSeeds:
                    description: The most runs that an arm gets in waves. The default is 3.
                    maximum: 32
                    minimum: 1
                    type: integer
                  seeds:
                    description: A fixed number of runs for each arm. Without it, runs are bought in waves, as the verdicts need them.
                    maximum: 32
                    minimum: 1
                    type: integer
                  tokens:
                    description: The budget of one run, general data included. It is rounded down to whole batches.
                    maxLength: 32
                    maximum: 1000000000000000
                    minimum: 1
                    pattern: ^(0*[1-9][0-9]*(\.[0-9]{0,0}0*)?)$|^(0*[1-9][0-9]*(\.[0-9]{0,3}0*)?|0+\.[0-9]{0,2}[1-9]0*)K$|^(0*[1-9][0-9]*(\.[0-9]{0,6}0*)?|0+\.[0-9]{0,5}[1-9]0*)M$|^(0*[1-9][0-9]*(\.[0-9]{0,9}0*)?|0+\.[0-9]{0,8}[1-9]0*)B$|^(0*[1-9][0-9]*(\.[0-9]{0,12}0*)?|0+\.[0-9]{0,11}[1-9]0*)T$
                    x-kubernetes-int-or-string: true
                  topK:
                    default: 1
                    description: How many of the search's best mixtures become arms.
                    maximum: 8
                    minimum: 1
                    type: integer
                  training:
                    description: Settings of the trainer.
                    properties:
                      batchTokens:
                        description: Tokens in one optimiser step, over all ranks. The default is the preset's, or 32 sequences.
                        maxLength: 32
                        maximum: 1000000000000000
                        minimum: 1
                        pattern: ^(0*[1-9][0-9]*(\.[0-9]{0,0}0*)?)$|^(0*[1-9][0-9]*(\.[0-9]{0,3}0*)?|0+\.[0-9]{0,2}[1-9]0*)K$|^(0*[1-9][0-9]*(\.[0-9]{0,6}0*)?|0+\.[0-9]{0,5}[1-9]0*)M$|^(0*[1-9][0-9]*(\.[0-9]{0,9}0*)?|0+\.[0-9]{0,8}[1-9]0*)B$|^(0*[1-9][0-9]*(\.[0-9]{0,12}0*)?|0+\.[0-9]{0,11}[1-9]0*)T$
                        x-kubernetes-int-or-string: true
                      context:
                        description: Tokens in one sequence. The default is the preset's, or the checkpoint's up to 2,048.
                        maximum: 131072
                        minimum: 16
                        type: integer
                      finalRateShare:
                        default: 0.05
                        description: The share of that rate at which annealing ends.
                        maximum: 1
                        minimum: 0
                        type: number
                      learningRate:
                        description: The rate at which annealing starts. The default is the preset's, or 0.00005.
                        exclusiveMinimum: true
                        maximum: 1
                        minimum: 0
                        type: number
                      microBatchTokens:
                        description: Tokens that a device takes at once. The default is what fits, or 4,096 on a CPU, or one sequence for nanochat.
                        maxLength: 32
                        maximum: 1000000000000000
                        minimum: 1
                        pattern: ^(0*[1-9][0-9]*(\.[0-9]{0,0}0*)?)$|^(0*[1-9][0-9]*(\.[0-9]{0,3}0*)?|0+\.[0-9]{0,2}[1-9]0*)K$|^(0*[1-9][0-9]*(\.[0-9]{0,6}0*)?|0+\.[0-9]{0,5}[1-9]0*)M$|^(0*[1-9][0-9]*(\.[0-9]{0,9}0*)?|0+\.[0-9]{0,8}[1-9]0*)B$|^(0*[1-9][0-9]*(\.[0-9]{0,12}0*)?|0+\.[0-9]{0,11}[1-9]0*)T$
                        x-kubernetes-int-or-string: true
                      precision:
                        description: What training computes in. The default is bfloat16 on accelerators, and on CPUs what the store first used.
                        enum:
                        - bfloat16
                        - float32
                        type: string
                      warmUpShare:
                        description: The share of the steps over which the rate first rises. The default is none, or 0.05 from scratch.
                        maximum: 0.5
                        minimum: 0
                        type: number
                    type: object
                required:
                - base
                - tokens
                type: object
                x-kubernetes-validations:
                - message: 'command goes with backend: command; give both or neither'
                  rule: (self.backend == 'command') == (has(self.command))
                - message: 'base: nanochat takes a checkpoint, or pretrains d20 or d28'
                  rule: "!(self.backend == 'nanochat' && (has(self.base))) || (!(has(self.base) && has(self.base.arm)) && !self.base.scratch && ((has(self.base) && has(self.base.preset)) ? self.base.preset : \"d20\") in [\"d20\", \"d28\"])"
                - message: 'training: nanochat takes its rates from the checkpoint, and does not warm up'
                  rule: "!(self.backend == 'nanochat') || (!(has(self.training) && has(self.training.learningRate)) && ((has(self.training) && has(self.training.warmUpShare)) ? self.training.warmUpShare : 0.0) == 0.0)"
                - message: 'training: nanochat takes context and batchTokens from the checkpoint'
                  rule: "!(self.backend == 'nanochat' && (has(self.base) && has(self.base.checkpoint))) || (!(has(self.training) && has(self.training.context) || has(self.training) && has(self.training.batchTokens)))"
                - message: 'compute: nanochat needs a power of two of ranks'
                  rule: "!(self.backend == 'nanochat') || (8192 % (((has(self.compute) && has(self.compute.devices)) ? self.compute.devices : 1) * ((has(self.compute) && has(self.compute.nodes)) ? self.compute.nodes : 1)) == 0)"
                - message: baselines names one baseline twice
                  rule: self.baselines.all(a, self.baselines.exists_one(b, a == b))
                - message: seeds fixes the number of runs, so maxSeeds does not go with it; remove one
                  rule: '!((has(self.seeds))) || (!(has(self.maxSeeds)))'
                - message: domainMixtures takes names of at most 24 small letters, digits and hyphens, that no built-in arm has
                  rule: "!((has(self.domainMixtures))) || (self.domainMixtures.all(name, name.matches('^[a-z0-9]([-a-z0-9]{0,22}[a-z0-9])?$')) && !self.domainMixtures.exists(name, name.matches(r'^(found(-\\d+)?|uniform|natural|affinity)$')) && !self.baselines.exists(name, name in self.domainMixtures))"
              tokenizer:
                description: The tokenizer of preset models.
                properties:
                  vocabulary:
                    default: 8192
                    description: The size of the byte-level BPE tokenizer that is trained on the pool, for preset models.
                    maximum: 262144
                    minimum: 260
                    type: integer
                type: object
              translation:
                description: Translates the export, or the pool if there is no search.
                properties:
                  chunking:
                    description: How documents are routed by their length, and how long a reply may be.
                    properties:
                      alpha:
                        description: A reply is capped at alpha times its source's tokens, plus beta. The default is measured on a pilot.
                        exclusiveMinimum: true
                        maximum: 32
                        minimum: 0
                        type: number
                      beta:
                        default: 32
                        description: The tokens that every reply may have on top.
                        maximum: 4096
                        minimum: 0
                        type: integer
                      long:
                        description: Longer ones still.
                        properties:
                          chunkTokens:
                            default: 1024
                            description: Source tokens in one request.
                            maximum: 131072
                            minimum: 16
                            type: integer
                          contextTokens:
                            default: 256
                            description: How much of the previous chunk's translation a request sees.
                            maximum: 8192
                            minimum: 0
                            type: integer
                          maxOutputTokens:
                            default: 4096
                            description: 'No reply may be longer: the Lmax of the output cap.'
                            maximum: 131072
                            minimum: 16
                            type: integer
                          upToTokens:
                            default: 8192
                            description: The longest document in this bucket.
                            maximum: 131072
                            minimum: 16
                            type: integer
                        type: object
                      medium:
                        description: Longer ones, which go in chunks.
                        properties:
                          chunkTokens:
                            default: 1024
                            description: Source tokens in one request.
                            maximum: 131072
                            minimum: 16
                            type: integer
                          contextTokens:
                            default: 256
                            description: How much of the previous chunk's translation a request sees.
                            maximum: 8192
                            minimum: 0
                            type: integer
                          maxOutputTokens:
                            default: 4096
                            description: 'No reply may be longer: the Lmax of the output cap.'
                            maximum: 131072
                            minimum: 16
                            type: integer
                          upToTokens:
                            default: 2048
                            description: The longest document in this bucket.
                            maximum: 131072
                            minimum: 16
                            type: integer
                        type: object
                      overflow:
                        description: All the rest.
                        properties:
                          chunkTokens:
                            default: 1024
                            description: Source tokens in one request.
                            maximum: 131072
                            minimum: 16
                            type: integer
                          contextTokens:
                            default: 256
                            description: How much of the previous chunk's translation a request sees.
                            maximum: 8192
                            minimum: 0
                            type: integer
                          maxOutputTokens:
                            default: 4096
                            description: 'No reply may be longer: the Lmax of the output cap.'
                            maximum: 131072
                            minimum: 16
                            type: integer
                        type: object
                      short:
                        description: Documents that go in one request.
                        properties:
                          maxOutputTokens:
                            default: 4096
                            description: 'No reply may be longer: the Lmax of the output cap.'
                            maximum: 131072
                            minimum: 16
                            type: integer
                          upToTokens:
                            default: 512
                            description: The longest document in this bucket.
                            maximum: 131072
                            minimum: 16
                            type: integer
                        type: object
                    type: object
                    x-kubernetes-validations:
                    - message: upToTokens must rise from short to medium to long
                      rule: '((has(self.short) && has(self.short.upToTokens)) ? self.short.upToTokens : 512) < ((has(self.medium) && has(self.medium.upToTokens)) ? self.medium.upToTokens : 2048) && ((has(self.medium) && has(self.medium.upToTokens)) ? self.medium.upToTokens : 2048) < ((has(self.long) && has(self.long.upToTokens)) ? self.long.upToTokens : 8192)'
                  compute:
                    description: Where a shard runs. Only ctranslate2 can use a device, and only one of CUDA.
                    properties:
                      devices:
                        description: Accelerators for each pod.
                        maximum: 16
                        minimum: 1
                        type: integer
                      nodes:
                        default: 1
                        description: Pods that train together. One machine does the work of all.
                        maximum: 512
                        minimum: 1
                        type: integer
                      profile:
                        description: One of the installation's compute profiles. It has no effect on one machine.
                        maxLength: 24
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                        type: string
                    type: object
                  filter:
                    description: Scores every translation, and keeps those above a threshold.
                    properties:
                      features:
                        default: target
                        description: target looks at the translation alone. both adds the source, and the translator's confidence if it gives one.
                        enum:
                        - target
                        - both
                        type: string
                      labels:
                        description: What the quality model learns from.
                        properties:
                          compute:
                            description: Where the pilot is labelled. COMETKiwi needs a profile with its image.
                            properties:
                              devices:
                                description: Accelerators for each pod.
                                maximum: 16
                                minimum: 1
                                type: integer
                              nodes:
                                default: 1
                                description: Pods that train together. One machine does the work of all.
                                maximum: 512
                                minimum: 1
                                type: integer
                              profile:
                                description: One of the installation's compute profiles. It has no effect on one machine.
                                maxLength: 24
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                                type: string
                            type: object
                          concurrency:
                            default: 64
                            description: Requests that each shard keeps in flight.
                            maximum: 4096
                            minimum: 1
                            type: integer
                          endpoint:
                            description: An OpenAI-compatible server, such as http://translator:8000/v1. Its key comes from the environment.
                            maxLength: 1024
                            pattern: ^https?://[^/@?# ]+(/[^?# ]*)?$
                            type: string
                          method:
                            description: 'Who scores the pilot, from 0 to 1: COMETKiwi, a model behind endpoint, or you.'
                            enum:
                            - cometkiwi
                            - judge
                            - file
                            type: string
                          model:
                            description: The judge's name on its server, or another COMET model than Unbabel/wmt22-cometkiwi-da.
                            maxLength: 1024
                            minLength: 1
                            type: string
                          options:
                            description: 'For judge: more fields for each request, such as chat_template_kwargs or reasoning_effort.'
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          patienceSeconds:
                            default: 300.0
                            description: How long a server that has been answering may be down or busy before the step fails.
                            maximum: 86400
                            minimum: 0
                            type: number
                          timeoutSeconds:
                            default: 600.0
                            description: How long one request may take.
                            exclusiveMinimum: true
                            maximum: 86400
                            minimum: 0
                            type: number
                          uri:
                            description: 'For file: JSON Lines, parquet or CSV, with id and score. Without it, the run stops once the pilot is drawn.'
                            maxLength: 1024
                            minLength: 1
                            pattern: ^(s3|obs)://[^/]|^([^:]|:[^/]|:/[^/])*(:/?)?$
                            type: string
                        required:
                        - method
                        type: object
                        x-kubernetes-validations:
                        - message: a judge needs endpoint and model, and endpoint goes with no other method
                          rule: (self.method == 'judge') == (has(self.endpoint)) && (self.method != 'judge' || (has(self.model)))
                        - message: 'uri goes with method: file, and model with the others'
                          rule: "self.method == 'file' ? !(has(self.model)) : !(has(self.uri))"
                        - message: 'options goes with method: judge'
                          rule: "!((has(self.options))) || (self.method == 'judge')"
                        - message: compute takes one device and one node
                          rule: '((has(self.compute) && has(self.compute.devices)) ? self.compute.devices : 1) == 1 && ((has(self.compute) && has(self.compute.nodes)) ? self.compute.nodes : 1) == 1'
                      pilot:
                        default: 2000
                        description: Documents to label, drawn evenly over clusters and length buckets.
                        maximum: 100000
                        minimum: 20
                        type: integer
                      splits:
                        description: Each becomes a data set. The first is the one that the headline figures are about.
                        items:
                          properties:
                            threshold:
                              description: The least score that is kept.
                              maximum: 1
                              minimum: 0
                              type: number
                            tokens:
                              description: Keeps a seeded sample of this many tokens of those, as the translator counts them. The default is all.
                              maxLength: 32
                              maximum: 1000000000000000
                              minimum: 1
                              pattern: ^(0*[1-9][0-9]*(\.[0-9]{0,0}0*)?)$|^(0*[1-9][0-9]*(\.[0-9]{0,3}0*)?|0+\.[0-9]{0,2}[1-9]0*)K$|^(0*[1-9][0-9]*(\.[0-9]{0,6}0*)?|0+\.[0-9]{0,5}[1-9]0*)M$|^(0*[1-9][0-9]*(\.[0-9]{0,9}0*)?|0+\.[0-9]{0,8}[1-9]0*)B$|^(0*[1-9][0-9]*(\.[0-9]{0,12}0*)?|0+\.[0-9]{0,11}[1-9]0*)T$
                              x-kubernetes-int-or-string: true
                          required:
                          - threshold
                          type: object
                        maxItems: 16
                        minItems: 1
                        type: array
                    required:
                    - labels
                    - splits
                    type: object
                    x-kubernetes-validations:
                    - message: two splits have one threshold
                      rule: self.splits.all(a, self.splits.exists_one(b, a.threshold == b.threshold))
                  languages:
                    description: The language pair.
                    properties:
                      source:
                        description: The corpus's language, such as en.
                        maxLength: 16
                        pattern: ^[a-z]{2,3}([-_][A-Za-z0-9]+)*$
                        type: string
                      target:
                        description: The language to translate into, such as de or zh-Hant.
                        maxLength: 16
                        pattern: ^[a-z]{2,3}([-_][A-Za-z0-9]+)*$
                        type: string
                    required:
                    - source
                    - target
                    type: object
                    x-kubernetes-validations:
                    - message: source and target are the same language
                      rule: self.source != self.target
                  maxQuarantinedShare:
                    default: 0.2
                    description: A shard stops if more of its documents than this, and more than three, fail their checks.
                    maximum: 1
                    minimum: 0
                    type: number
                  output:
                    description: Where the result goes.
                    properties:
                      compute:
                        description: Where the translated documents are scored, sieved and written. It takes only a profile.
                        properties:
                          devices:
                            description: Accelerators for each pod.
                            maximum: 16
                            minimum: 1
                            type: integer
                          nodes:
                            default: 1
                            description: Pods that train together. One machine does the work of all.
                            maximum: 512
                            minimum: 1
                            type: integer
                          profile:
                            description: One of the installation's compute profiles. It has no effect on one machine.
                            maxLength: 24
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                            type: string
                        type: object
                      format:
                        default: parquet
                        description: The format of the files.
                        enum:
                        - parquet
                        - jsonl
                        type: string
                      uri:
                        description: Where the translated documents are written. Without it, they stay in the store.
                        maxLength: 1024
                        minLength: 1
                        pattern: ^(s3|obs)://[^/]|^([^:]|:[^/]|:/[^/])*(:/?)?$
                        type: string
                    type: object
                    x-kubernetes-validations:
                    - message: compute takes only a profile
                      rule: '!(has(self.compute) && has(self.compute.devices)) && ((has(self.compute) && has(self.compute.nodes)) ? self.compute.nodes : 1) == 1'
                  parallelism:
                    default: 16
                    description: At most this many shards at once.
                    minimum: 1
                    type: integer
                  shards:
                    default: 1
                    description: How many TranslationShards share the work.
                    maximum: 10000
                    minimum: 1
                    type: integer
                  translator:
                    description: What translates.
                    properties:
                      backend:
                        description: openai calls an OpenAI-compatible server. ctranslate2 runs in the process, one sentence at a time.
                        enum:
                        - openai
                        - ctranslate2
                        type: string
                      beams:
                        default: 1
                        description: 'For ctranslate2: the width of the beam search. 1 is greedy.'
                        maximum: 16
                        minimum: 1
                        type: integer
                      concurrency:
                        default: 64
                        description: Requests that each shard keeps in flight.
                        maximum: 4096
                        minimum: 1
                        type: integer
                      endpoint:
                        description: An OpenAI-compatible server, such as http://translator:8000/v1. Its key comes from the environment.
                        maxLength: 1024
                        pattern: ^https?://[^/@?# ]+(/[^?# ]*)?$
                        type: string
                      instructions:
                        description: 'For openai: more instructions for the model, such as a glossary.'
                        maxLength: 8192
                        minLength: 1
                        type: string
                      model:
                        description: The name that the server knows or, for ctranslate2, a name on the Hugging Face hub or a folder.
                        maxLength: 1024
                        minLength: 1
                        pattern: ^(s3|obs)://[^/]|^([^:]|:[^/]|:/[^/])*(:/?)?$
                        type: string
                      options:
                        description: 'For openai: more fields for each request, such as chat_template_kwargs or reasoning_effort.'
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      patienceSeconds:
                        default: 300.0
                        description: How long a server that has been answering may be down or busy before the step fails.
                        maximum: 86400
                        minimum: 0
                        type: number
                      revision:
                        description: 'For openai: change it when the server has other weights under the same name, to translate anew.'
                        maxLength: 1024
                        minLength: 1
                        type: string
                      timeoutSeconds:
                        default: 600.0
                        description: How long one request may take.
                        exclusiveMinimum: true
                        maximum: 86400
                        minimum: 0
                        type: number
                    required:
                    - backend
                    - model
                    type: object
                    x-kubernetes-validations:
                    - message: 'endpoint goes with the openai backend: give both or neither'
                      rule: (self.backend == 'openai') == (has(self.endpoint))
                    - message: revision and instructions go with the openai backend
                      rule: "!((has(self.revision) || has(self.instructions))) || (self.backend == 'openai')"
                    - message: options goes with the openai backend
                      rule: "!((has(self.options))) || (self.backend == 'openai')"
                    - message: beams goes with the ctranslate2 backend
                      rule: self.backend != 'openai' || self.beams == 1
                required:
                - languages
                - translator
                type: object
                x-kubernetes-validations:
                - message: compute takes one device and one node
                  rule: '((has(self.compute) && has(self.compute.devices)) ? self.compute.devices : 1) == 1 && ((has(self.compute) && has(self.compute.nodes)) ? self.compute.nodes : 1) == 1'
                - message: compute.devices does not go with the openai backend
                  rule: "!((has(self.compute) && has(self.compute.devices))) || (self.translator.backend != 'openai')"
            required:
            - pool
            type: object
            x-kubernetes-validations:
            - message: redo takes only all, read, cluster, focus, decks, bases, search, arms, export, translate, filter
              rule: '!((has(self.redo))) || (self.redo.all(stage, stage in ["all", "read", "cluster", "focus", "decks", "bases", "search", "arms", "export", "translate", "filter"]))'
            - message: a round needs clustering or translation
              rule: (has(self.clustering) || has(self.pool) && has(self.pool.sources) || has(self.translation))
            - message: proxy needs the section clustering
              rule: '!((has(self.proxy))) || ((has(self.clustering) || has(self.pool) && has(self.pool.sources)))'
            - message: proxy needs the section evaluation
              rule: '!((has(self.proxy))) || ((has(self.evaluation)))'
            - message: search needs the section proxy
              rule: '!((has(self.search))) || ((has(self.proxy)))'
            - message: target needs the section search
              rule: '!((has(self.target))) || ((has(self.search)))'
            - message: export needs the section search
              rule: '!((has(self.export))) || ((has(self.search)))'
            - message: focus needs the section search
              rule: '!((has(self.focus))) || ((has(self.search)))'
            - message: keep needs the section proxy
              rule: '!((has(self.keep))) || ((has(self.proxy)))'
            - message: translation beside search needs an export that has text
              rule: "!((has(self.translation)) && (has(self.search))) || (((has(self.export) && has(self.export.format)) ? self.export.format : \"weights\") in ['parquet', 'jsonl', 'nanochat'])"
            - message: general, evaluation and pool.quality need the section clustering
              rule: '!((has(self.general) || has(self.evaluation) || has(self.pool) && has(self.pool.quality))) || ((has(self.clustering) || has(self.pool) && has(self.pool.sources)))'
            - message: target.domainMixtures needs pool.domainColumn or pool.sources
              rule: '!(((has(self.target) && has(self.target.domainMixtures)) && size(self.target.domainMixtures) > 0)) || ((has(self.pool) && has(self.pool.domainColumn) || has(self.pool) && has(self.pool.sources)))'
            - message: with pool.sources, each source says how it is cut, and not clustering
              rule: '!((has(self.pool) && has(self.pool.sources)) && (has(self.clustering))) || (!(has(self.clustering) && has(self.clustering.labelColumn)) && self.clustering.clusters == 15)'
            - message: a source has more clusters than clustering.fineClusters
              rule: '!((has(self.pool) && has(self.pool.sources)) && (has(self.clustering))) || (self.pool.sources.all(s, !has(s.clusters) || s.clusters <= self.clustering.fineClusters))'
            - message: clustering.clusters is more than fineClusters
              rule: '!((has(self.clustering)) && !(has(self.pool) && has(self.pool.sources))) || (self.clustering.clusters <= self.clustering.fineClusters)'
            - message: focus needs evaluation.decontaminate, or it would choose the tasks' own examples
              rule: '!((has(self.focus)) && (has(self.evaluation))) || (self.evaluation.decontaminate)'
            - message: export.arm names no arm of the round
              rule: "!((has(self.export) && has(self.export.arm)) && self.export.arm != 'found') || ((has(self.target)) && (self.export.arm in self.target.baselines || ((has(self.target) && has(self.target.domainMixtures)) && self.export.arm in self.target.domainMixtures) || (self.export.arm.matches('^found-[2-9]$') && int(self.export.arm.substring(6)) <= self.target.topK)))"
            - message: evaluation.tasks has no task whose use is both or search, with a weight above 0
              rule: "!((has(self.proxy)) && (has(self.evaluation))) || ((has(self.evaluation) && has(self.evaluation.suite)) || ((has(self.evaluation) && has(self.evaluation.tasks)) && self.evaluation.tasks.exists(t, t.use in ['both', 'search'] && t.weight > 0.0)))"
            - message: evaluation.tasks has no task whose use is both or verdict, with a weight above 0
              rule: "!((has(self.target)) && (has(self.evaluation))) || ((has(self.evaluation) && has(self.evaluation.suite)) || ((has(self.evaluation) && has(self.evaluation.tasks)) && self.evaluation.tasks.exists(t, t.use in ['both', 'verdict'] && t.weight > 0.0)))"
            - message: search.objective needs accuracies, but a text task has none
              rule: "!(((has(self.search) && has(self.search.objective)) ? self.search.objective != 'loss' : (((has(self.proxy) && has(self.proxy.backend)) ? self.proxy.backend : \"\") == 'nanochat' || ((has(self.target) && has(self.target.backend)) ? self.target.backend : \"\") == 'nanochat')) && (has(self.evaluation) && has(self.evaluation.tasks))) || (self.evaluation.tasks.all(t, t.type != 'text' || has(t.harness)))"
            - message: evaluation.extra needs the section target
              rule: '!(((has(self.evaluation) && has(self.evaluation.extra)) && size(self.evaluation.extra) > 0)) || ((has(self.target)))'
            - message: over the clusters, search.floor must add up to less than 1, and search.ceiling to more
              rule: "!((has(self.search)) && (has(self.clustering)) && self.clustering.merge == 'balanced' && !(has(self.clustering) && has(self.clustering.labelColumn) || has(self.pool) && has(self.pool.sources)) && !((has(self.search) && has(self.search.bounds)) && size(self.search.bounds) > 0)) || (self.search.floor * double(self.clustering.clusters) < 0.9999999995 && self.search.ceiling * double(self.clustering.clusters) > 1.0000000005)"
          status:
            default:
              observedGeneration: -1
            description: What the operator has seen. Only the operator writes it.
            properties:
              arms:
                description: The target model's finished arms.
                items:
                  properties:
                    loss:
                      description: The mean over its seeds.
                      type: number
                    name:
                      description: found, or a baseline.
                      type: string
                  required:
                  - name
                  - loss
                  type: object
                type: array
              conditions:
                description: Ready, and why not.
                items:
                  properties:
                    lastTransitionTime:
                      description: When it last came to hold or ceased to.
                      type: string
                    message:
                      description: The cause in full. For a failure, it is the engine's own message.
                      type: string
                    observedGeneration:
                      description: The generation of the spec that it is about.
                      type: integer
                    reason:
                      description: The cause, in one word.
                      type: string
                    status:
                      description: Whether it holds.
                      enum:
                      - 'True'
                      - 'False'
                      type: string
                    type:
                      description: Reconciling or Stalled stands beside Ready while that is false, as in Flux.
                      enum:
                      - Ready
                      - Reconciling
                      - Stalled
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - observedGeneration
                  - lastTransitionTime
                  type: object
                type: array
              deviceHours:
                description: Spent under this name by attempts that have ended, failed ones too. A round's children count as the round.
                type: number
              export:
                description: The URI of the exported data set.
                type: string
              failedStep:
                description: The step that stalled it. Its Jobs and pods have this in the label mixclimb.dev/step.
                type: string
              lastHandledRequest:
                description: The value of the annotation mixclimb.dev/request that this status answers.
                type: string
              listing:
                description: Names the listing of the inputs that the work rests on.
                type: string
              loss:
                description: For a round, the loss of its best proxy run. For the other kinds, the mean over the seeds.
                type: number
              observedGeneration:
                default: -1
                description: The generation of the spec that this status answers.
                type: integer
              phase:
                description: The conditions in one word.
                enum:
                - Running
                - Suspended
                - Succeeded
                - Failed
                type: string
              progress:
                description: The first of them, with its finished steps and all that it is known to have.
                type: string
              report:
                description: The URI of the HTML page, which is kept up to date while the round runs.
                type: string
              retries:
                additionalProperties:
                  type: integer
                description: The attempts under this name that did not succeed, by cause.
                type: object
              selection:
                description: The chosen mixture.
                properties:
                  reason:
                    description: Why the search chose it.
                    type: string
                  weights:
                    additionalProperties:
                      type: number
                    description: Each cluster's share of the pool's tokens.
                    type: object
                required:
                - weights
                - reason
                type: object
              stages:
                description: The stages that are under way.
                items:
                  type: string
                type: array
              steps:
                description: Those of its children included.
                properties:
                  finished:
                    description: Steps that have a result, whoever ran them.
                    type: integer
                  wanted:
                    description: Steps that are running or could start now.
                    type: integer
                required:
                - finished
                - wanted
                type: object
              translation:
                description: The account of the documents.
                properties:
                  filtered:
                    description: Of those, the ones that the filter's first split left out.
                    type: integer
                  finishedShards:
                    description: How many have translated all their documents.
                    type: integer
                  kept:
                    description: Of those, the ones in the output.
                    type: integer
                  output:
                    description: The URI of the folder of kept documents.
                    type: string
                  quarantined:
                    description: Of those, the ones whose translation failed its checks.
                    type: integer
                  read:
                    description: The documents of the finished shards.
                    type: integer
                  shards:
                    description: How many there are.
                    type: integer
                required:
                - shards
                - finishedShards
                - read
                - kept
                - filtered
                - quarantined
                type: object
              verdicts:
                description: Each finalist against each baseline.
                items:
                  properties:
                    arm:
                      description: The mixture on trial.
                      type: string
                    baseline:
                      description: What it is compared with.
                      type: string
                    coversExamples:
                      description: The interval covers the choice of examples, as well as the seeds.
                      type: boolean
                    examplesNeeded:
                      description: About how many examples would show it, with these seeds.
                      type: integer
                    gain:
                      description: The baseline's loss less the arm's.
                      type: number
                    interval:
                      description: The least and the most that the gain may be.
                      items:
                        type: number
                      type: array
                    seedsNeeded:
                      description: About how many seeds would show a gain of this size.
                      type: integer
                    sharesExamples:
                      description: The search saw the same examples, which flatters the gain.
                      type: boolean
                    verdict:
                      description: 'better, worse, not-shown, or trade-off: better, but with a guard that is broken or not shown to be kept.'
                      type: string
                  required:
                  - arm
                  - baseline
                  - verdict
                  - gain
                  type: object
                type: array
              waiting:
                description: What holds the work up, in short. The message of Ready has the rest.
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
