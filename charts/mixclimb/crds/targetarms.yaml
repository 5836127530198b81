# Generated from engine/mixclimb/api by `make crds`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    mixclimb.dev/schema: f6b3ce6b585a10bd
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
            description: Either a mixture of a round, or a data set with a model of its own.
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
                  duplicates:
                    description: drop, the default, counts copies that differ only in spacing as one document. keep is for deliberate repeats.
                    enum:
                    - drop
                    - keep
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
                  uri:
                    description: 'Parquet, JSON Lines or text: s3://, obs://, hf://datasets/, or a file, folder or glob relative to this file.'
                    maxLength: 1024
                    minLength: 1
                    pattern: ^hf://datasets/[A-Za-z0-9_.-]+/[A-Za-z0-9_.-]+(@[^/]|/|$)|^(s3|obs)://[^/]|^([^:]|:[^/]|:/[^/])*(:/?)?$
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
              redo:
                additionalProperties:
                  maximum: 1000000000
                  minimum: 0
                  type: integer
                description: "Raise a stage's number, as in {arms: 1}, to have it done again. all stands for every stage."
                maxProperties: 16
                type: object
              round:
                description: The round, in the same store, whose clusters, target model and tasks are used.
                maxLength: 63
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                type: string
              seeds:
                description: The number of runs. The default is the round's seeds or maxSeeds.
                maximum: 32
                minimum: 1
                type: integer
              setup:
                description: Set by the round that owns this resource, to pin its clusters, model and tasks. Leave it out.
                pattern: ^[0-9a-f]{64}$
                type: string
              suspend:
                default: false
                description: Pauses the work. Runs save their state and stop, and go on from there when this is false again.
                type: boolean
              tokens:
                description: The budget of one run. It goes with data.
                maxLength: 32
                maximum: 1000000000000000
                minimum: 1
                pattern: ^(0*[1-9][0-9]*(\.[0-9]{0,0}0*)?)$|^(0*[1-9][0-9]*(\.[0-9]{0,3}0*)?|0+\.[0-9]{0,2}[1-9]0*)K$|^(0*[1-9][0-9]*(\.[0-9]{0,6}0*)?|0+\.[0-9]{0,5}[1-9]0*)M$|^(0*[1-9][0-9]*(\.[0-9]{0,9}0*)?|0+\.[0-9]{0,8}[1-9]0*)B$|^(0*[1-9][0-9]*(\.[0-9]{0,12}0*)?|0+\.[0-9]{0,11}[1-9]0*)T$
                x-kubernetes-int-or-string: true
              training:
                description: Settings of the trainer. It goes with data.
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
              weights:
                additionalProperties:
                  maximum: 1
                  minimum: 0
                  type: number
                description: Each cluster's share of the pool's tokens. It goes with round.
                maxProperties: 500
                minProperties: 1
                type: object
                x-kubernetes-validations:
                - message: they must add up to 1
                  rule: '[self.map(k, self[k])].all(w, w.sum() > 0.97999 && w.sum() < 1.02001)'
            type: object
            x-kubernetes-validations:
            - message: redo takes only all, read, cluster, focus, decks, bases, search, arms, export, translate, filter
              rule: '!((has(self.redo))) || (self.redo.all(stage, stage in ["all", "read", "cluster", "focus", "decks", "bases", "search", "arms", "export", "translate", "filter"]))'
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
            - message: give either round or data
              rule: (has(self.round)) != (has(self.data))
            - message: round needs weights
              rule: '!((has(self.round))) || ((has(self.weights)))'
            - message: data needs base
              rule: '!((has(self.data))) || ((has(self.base)))'
            - message: data needs tokens
              rule: '!((has(self.data))) || ((has(self.tokens)))'
            - message: data needs evaluation
              rule: '!((has(self.data))) || ((has(self.evaluation)))'
            - message: round goes only with weights and seeds
              rule: "!((has(self.round))) || (!(has(self.command) || has(self.base) || has(self.tokens) || has(self.training) || has(self.evaluation) || has(self.compute)) && self.backend == 'builtin')"
            - message: weights and setup do not go with data
              rule: '!((has(self.data))) || (!(has(self.weights) || has(self.setup)))'
            - message: a guard goes in a round, since a data set has no natural mixture to compare with
              rule: '!((has(self.evaluation) && has(self.evaluation.tasks))) || (!self.evaluation.tasks.exists(t, has(t.guard)))'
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
              runs:
                description: One for each seed.
                items:
                  properties:
                    checkpoint:
                      description: The URI of its weights.
                      type: string
                    loss:
                      description: Its objective; lower is better.
                      type: number
                    seed:
                      description: The run's seed.
                      type: integer
                    tokens:
                      description: The tokens that it trained on.
                      type: integer
                  required:
                  - seed
                  - loss
                  - tokens
                  - checkpoint
                  type: object
                type: array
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
              waiting:
                description: What holds the work up, in short. The message of Ready has the rest.
                type: string
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: spec.base.arm names this arm itself; give the new one another name
          rule: '!((has(self.spec) && has(self.spec.base) && has(self.spec.base.arm))) || (self.spec.base.arm != self.metadata.name)'
    served: true
    storage: true
    subresources:
      status: {}
