# Generated from engine/mixclimb/api by `make crds`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    mixclimb.dev/schema: 82a5f4fb1115b671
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
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.progress
      name: Progress
      type: string
    - jsonPath: .status.translation.kept
      name: Kept
      type: integer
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
            description: What to translate, and how.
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
              clusterColumn:
                default: cluster
                description: The column by whose values the documents are accounted for, if the corpus has it.
                maxLength: 1024
                minLength: 1
                type: string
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
              redo:
                additionalProperties:
                  maximum: 1000000000
                  minimum: 0
                  type: integer
                description: "Raise a stage's number, as in {arms: 1}, to have it done again. all stands for every stage."
                maxProperties: 16
                type: object
              setup:
                description: Set by the round that owns this resource, to pin its files and settings. Leave it out.
                pattern: ^[0-9a-f]{64}$
                type: string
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
                x-kubernetes-validations:
                - message: index must be less than count
                  rule: self.index < self.count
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
                    description: 'Parquet, JSON Lines or text: s3://, obs://, hf://datasets/, or a file, folder or glob relative to this file.'
                    maxLength: 1024
                    minLength: 1
                    pattern: ^hf://datasets/[A-Za-z0-9_.-]+/[A-Za-z0-9_.-]+(@[^/]|/|$)|^(s3|obs)://[^/]|^([^:]|:[^/]|:/[^/])*(:/?)?$
                    type: string
                required:
                - uri
                type: object
              suspend:
                default: false
                description: Pauses the work. Runs save their state and stop, and go on from there when this is false again.
                type: boolean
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
            - source
            type: object
            x-kubernetes-validations:
            - message: redo takes only all, read, cluster, focus, decks, bases, search, arms, export, translate, filter
              rule: '!((has(self.redo))) || (self.redo.all(stage, stage in ["all", "read", "cluster", "focus", "decks", "bases", "search", "arms", "export", "translate", "filter"]))'
            - message: compute takes one device and one node
              rule: '((has(self.compute) && has(self.compute.devices)) ? self.compute.devices : 1) == 1 && ((has(self.compute) && has(self.compute.nodes)) ? self.compute.nodes : 1) == 1'
            - message: compute.devices does not go with the openai backend
              rule: "!((has(self.compute) && has(self.compute.devices))) || (self.translator.backend != 'openai')"
          status:
            default:
              observedGeneration: -1
            description: What the operator has seen. Only the operator writes it.
            properties:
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
              retries:
                additionalProperties:
                  type: integer
                description: The attempts under this name that did not succeed, by cause.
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
