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
                type: string
              base:
                description: The model that every run starts from. It goes with data.
                properties:
                  checkpoint:
                    description: 'A pretrained model: its name on the Hugging Face hub, or a folder.'
                    maxLength: 1024
                    minLength: 1
                    type: string
                  preset:
                    description: A model that mixclimb pretrains, on the general data, or on the pool if there is none.
                    enum:
                    - nano
                    - micro
                    - mini
                    type: string
                  pretrainTokens:
                    description: How long the preset is pretrained.
                    minimum: 1
                    pattern: ^([0-9]+(\.[0-9]+)?)([KMBT]?)$
                    x-kubernetes-int-or-string: true
                type: object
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
                    description: Pods that train together.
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
                    description: Tasks that are only reported.
                    items:
                      properties:
                        name:
                          description: The task's name in reports and tables.
                          maxLength: 63
                          pattern: ^[A-Za-z0-9][-A-Za-z0-9_]*$
                          type: string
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
                        type:
                          default: text
                          description: text scores bits per byte. choice reads question, choices and answer, and also scores accuracy.
                          enum:
                          - text
                          - choice
                          - generate
                          type: string
                        uri:
                          description: 'Parquet or JSON Lines: s3:// or obs://, or on one machine a file, folder or glob relative to this file.'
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
                      - uri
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
                    description: A named set of public benchmarks.
                    enum:
                    - stem
                    type: string
                  tasks:
                    description: What the mixture should be good for.
                    items:
                      properties:
                        name:
                          description: The task's name in reports and tables.
                          maxLength: 63
                          pattern: ^[A-Za-z0-9][-A-Za-z0-9_]*$
                          type: string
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
                        type:
                          default: text
                          description: text scores bits per byte. choice reads question, choices and answer, and also scores accuracy.
                          enum:
                          - text
                          - choice
                          - generate
                          type: string
                        uri:
                          description: 'Parquet or JSON Lines: s3:// or obs://, or on one machine a file, folder or glob relative to this file.'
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
                      - uri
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
                    description: Tokens in one optimiser step, a multiple of context. The default is the preset's.
                    minimum: 1
                    pattern: ^([0-9]+(\.[0-9]+)?)([KMBT]?)$
                    x-kubernetes-int-or-string: true
                  context:
                    description: Tokens in one sequence. The default is the preset's.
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
                    description: The rate at which annealing starts. The default is the preset's.
                    exclusiveMinimum: true
                    maximum: 1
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
