# Generated from engine/mixclimb/api by `make crds`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: targetarms.mixclimb.dev
spec:
  group: mixclimb.dev
  names:
    categories:
    - mixclimb
    kind: TargetArm
    plural: targetarms
    singular: targetarm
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
        description: Trains and evaluates the target model on one mixture or data set, over its seeds.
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
              backend:
                default: builtin
                description: The trainer. It goes with data.
                enum:
                - builtin
                - nanochat
                - command
                type: string
              base:
                description: The model that every run starts from. It goes with data.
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
                description: 'For the command backend: your trainer and its arguments. It goes with data.'
                items:
                  maxLength: 1024
                  minLength: 1
                  type: string
                maxItems: 64
                minItems: 1
                type: array
              compute:
                description: Where training and evaluation run. It goes with data.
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
              data:
                description: A data set to train on, outside any round.
                properties:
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
              evaluation:
                description: What the model is scored on. It goes with data.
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
              round:
                description: The round, in the same store, whose clusters, target model and tasks are used.
                maxLength: 63
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                type: string
              seeds:
                description: The number of runs. The default is the round's.
                maximum: 32
                minimum: 1
                type: integer
              setup:
                description: Set by the round that owns this resource, to pin its clusters, model and tasks. Leave it out.
                pattern: ^[0-9a-f]{64}$
                type: string
              tokens:
                description: The budget of one run. It goes with data.
                minimum: 1
                pattern: ^([0-9]+(\.[0-9]+)?)([KMBT]?)$
                x-kubernetes-int-or-string: true
              training:
                description: Settings of the trainer. It goes with data.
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
              weights:
                additionalProperties:
                  maximum: 1
                  minimum: 0
                  type: number
                description: Each cluster's share of the pool's tokens. It goes with round.
                maxProperties: 500
                minProperties: 1
                type: object
            type: object
          status:
            default:
              observedGeneration: -1
            properties:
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
              runs:
                items:
                  properties:
                    checkpoint:
                      type: string
                    loss:
                      type: number
                    seed:
                      type: integer
                    tokens:
                      type: integer
                  required:
                  - seed
                  - loss
                  - tokens
                  - checkpoint
                  type: object
                type: array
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
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
