# Generated from engine/mixclimb/api by `make crds`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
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
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.steps.finished
      name: Steps
      type: integer
    - jsonPath: .status.loss
      name: Loss
      type: number
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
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
            properties:
              budget:
                description: A limit on what the round may spend.
                properties:
                  deviceHours:
                    description: No new work starts that would pass this.
                    exclusiveMinimum: true
                    minimum: 0
                    type: number
                required:
                - deviceHours
                type: object
              clustering:
                description: How the pool is cut into the clusters that a mixture weighs.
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
                        type: string
                      trustRemoteCode:
                        default: false
                        description: Lets the model's repository run its own Python code.
                        type: boolean
                    type: object
                  fineClusters:
                    default: 1000
                    description: The number of k-means centroids.
                    maximum: 100000
                    minimum: 2
                    type: integer
                  labelColumn:
                    description: Makes each value of this column a cluster, with no embedding.
                    maxLength: 1024
                    minLength: 1
                    type: string
                  maxShare:
                    description: 'The round stops if one cluster holds more of the pool. Default: 0.5, 0.75 for two clusters, 1 for labels.'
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
                          description: Its examples, as parquet or JSON Lines. With harness, a folder of more task definitions.
                          maxLength: 1024
                          minLength: 1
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
                          description: The task's weight in the objective.
                          exclusiveMinimum: true
                          maximum: 1000
                          minimum: 0
                          type: number
                      required:
                      - name
                      type: object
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
                    type: string
                  tasks:
                    description: What the mixture should be good for.
                    items:
                      properties:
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
                          description: Its examples, as parquet or JSON Lines. With harness, a folder of more task definitions.
                          maxLength: 1024
                          minLength: 1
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
                          description: The task's weight in the objective.
                          exclusiveMinimum: true
                          maximum: 1000
                          minimum: 0
                          type: number
                      required:
                      - name
                      type: object
                    maxItems: 64
                    type: array
                type: object
              export:
                description: Writes the chosen mixture as a data set.
                properties:
                  format:
                    default: parquet
                    description: parquet and jsonl load in Hugging Face datasets. nanochat is its shard layout. weights writes no text.
                    enum:
                    - parquet
                    - jsonl
                    - nanochat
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
                  tokens:
                    description: The size of the data set, general data included.
                    minimum: 1
                    pattern: ^([0-9]+(\.[0-9]+)?)([KMBT]?)$
                    x-kubernetes-int-or-string: true
                  uri:
                    description: A folder of its own, to which the data set is copied. Without it, the data set stays in the store.
                    maxLength: 1024
                    minLength: 1
                    type: string
                required:
                - tokens
                type: object
              general:
                description: Text that every run also trains on, against forgetting.
                properties:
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
                    description: 'Parquet or JSON Lines: s3:// or obs://, or on one machine a file, folder or glob relative to this file.'
                    maxLength: 1024
                    minLength: 1
                    type: string
                required:
                - uri
                type: object
              pool:
                description: The corpus to find a mixture of.
                properties:
                  domainColumn:
                    description: A column of labels, such as each document's source. It describes clusters and serves domainMixtures.
                    maxLength: 1024
                    minLength: 1
                    type: string
                  quality:
                    description: Drops fine clusters of low quality.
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
                  textColumn:
                    default: text
                    description: The column that holds each document's text. A dot reaches into a nested column.
                    maxLength: 1024
                    minLength: 1
                    type: string
                  uri:
                    description: 'Parquet or JSON Lines: s3:// or obs://, or on one machine a file, folder or glob relative to this file.'
                    maxLength: 1024
                    minLength: 1
                    type: string
                required:
                - uri
                type: object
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
                        minimum: 1
                        pattern: ^([0-9]+(\.[0-9]+)?)([KMBT]?)$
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
                    minimum: 1
                    pattern: ^([0-9]+(\.[0-9]+)?)([KMBT]?)$
                    x-kubernetes-int-or-string: true
                  training:
                    description: Settings of the trainer.
                    properties:
                      batchTokens:
                        description: Tokens in one optimiser step, over all ranks. The default is the preset's, or 32 sequences.
                        minimum: 1
                        pattern: ^([0-9]+(\.[0-9]+)?)([KMBT]?)$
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
                        description: 'Tokens that a device takes at once: 4,096 by default, or one sequence for nanochat. It is a matter of memory.'
                        minimum: 1
                        pattern: ^([0-9]+(\.[0-9]+)?)([KMBT]?)$
                        x-kubernetes-int-or-string: true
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
                    description: Floors and ceilings of single clusters, by name, in place of the two above.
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
                    minimum: 1
                    pattern: ^([0-9]+(\.[0-9]+)?)([KMBT]?)$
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
                            metrics:
                              description: A second CSV file, if the tasks' scores are not in the first. Rows are joined by id.
                              maxLength: 1024
                              minLength: 1
                              type: string
                            uri:
                              description: A CSV file with one run in each row, and a column for each cluster.
                              maxLength: 1024
                              minLength: 1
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
                        minimum: 1
                        pattern: ^([0-9]+(\.[0-9]+)?)([KMBT]?)$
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
                  baselines:
                    default:
                    - uniform
                    - natural
                    - affinity
                    description: uniform weighs clusters equally, natural by their size, and affinity by where the search's examples fall.
                    items:
                      enum:
                      - uniform
                      - natural
                      - affinity
                      type: string
                    maxItems: 3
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
                    description: 'More baselines, by name: each gives weights to the values of pool.domainColumn.'
                    maxProperties: 8
                    type: object
                  seeds:
                    default: 3
                    description: Runs of each arm. Every seed draws its own documents, and none is a seed that the search used.
                    maximum: 32
                    minimum: 1
                    type: integer
                  tokens:
                    description: The budget of one run, general data included. It is rounded down to whole batches.
                    minimum: 1
                    pattern: ^([0-9]+(\.[0-9]+)?)([KMBT]?)$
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
                        minimum: 1
                        pattern: ^([0-9]+(\.[0-9]+)?)([KMBT]?)$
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
                        description: 'Tokens that a device takes at once: 4,096 by default, or one sequence for nanochat. It is a matter of memory.'
                        minimum: 1
                        pattern: ^([0-9]+(\.[0-9]+)?)([KMBT]?)$
                        x-kubernetes-int-or-string: true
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
                  languages:
                    description: The language pair.
                    properties:
                      source:
                        description: The corpus's language, such as en.
                        maxLength: 16
                        pattern: ^[a-z]{2,3}([-_][A-Za-z0-9]+)*$
                        type: string
                      target:
                        description: The language to translate into, such as de.
                        maxLength: 16
                        pattern: ^[a-z]{2,3}([-_][A-Za-z0-9]+)*$
                        type: string
                    required:
                    - source
                    - target
                    type: object
                  output:
                    description: Where the result goes.
                    properties:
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
                        type: string
                    type: object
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
                        description: openai calls an OpenAI-compatible server. ctranslate2 runs in the process.
                        enum:
                        - openai
                        - ctranslate2
                        type: string
                      endpoint:
                        description: The server's URL, for the openai backend.
                        maxLength: 1024
                        minLength: 1
                        type: string
                      model:
                        description: The model's name.
                        maxLength: 1024
                        minLength: 1
                        type: string
                    required:
                    - backend
                    - model
                    type: object
                required:
                - languages
                - translator
                type: object
            required:
            - pool
            type: object
          status:
            default:
              observedGeneration: -1
            properties:
              arms:
                items:
                  properties:
                    loss:
                      type: number
                    name:
                      type: string
                  required:
                  - name
                  - loss
                  type: object
                type: array
              conditions:
                items:
                  properties:
                    lastTransitionTime:
                      type: string
                    message:
                      type: string
                    observedGeneration:
                      type: integer
                    reason:
                      type: string
                    status:
                      enum:
                      - 'True'
                      - 'False'
                      type: string
                    type:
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
              export:
                description: The URI of the exported data set.
                type: string
              lastHandledRequest:
                description: The value of the annotation mixclimb.dev/request that this status answers.
                type: string
              loss:
                description: For a round, the loss of its best proxy run. For the other kinds, the mean over the seeds.
                type: number
              observedGeneration:
                default: -1
                type: integer
              phase:
                enum:
                - Running
                - Succeeded
                - Failed
                type: string
              report:
                description: The URI of the HTML page.
                type: string
              selection:
                properties:
                  reason:
                    type: string
                  weights:
                    additionalProperties:
                      type: number
                    type: object
                required:
                - weights
                - reason
                type: object
              steps:
                properties:
                  finished:
                    type: integer
                  wanted:
                    description: Steps that are running or could start now.
                    type: integer
                required:
                - finished
                - wanted
                type: object
              verdicts:
                items:
                  properties:
                    arm:
                      type: string
                    baseline:
                      type: string
                    gain:
                      type: number
                    interval:
                      items:
                        type: number
                      type: array
                    seedsNeeded:
                      type: integer
                    sharesExamples:
                      type: boolean
                    verdict:
                      type: string
                  required:
                  - arm
                  - baseline
                  - verdict
                  - gain
                  type: object
                type: array
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
