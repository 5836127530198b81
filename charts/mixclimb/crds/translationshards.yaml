# Generated from engine/mixclimb/api by `make crds`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: translationshards.mixclimb.dev
spec:
  group: mixclimb.dev
  names:
    categories:
    - mixclimb
    kind: TranslationShard
    plural: translationshards
    singular: translationshard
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
        description: Translates one share of a corpus.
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
              shard:
                description: The share of it that this resource translates.
                properties:
                  count:
                    default: 1
                    description: How many shares the corpus is cut into.
                    maximum: 10000
                    minimum: 1
                    type: integer
                  index:
                    default: 0
                    description: Which share this is, from 0.
                    minimum: 0
                    type: integer
                type: object
              source:
                description: The corpus to translate.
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
            - source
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
