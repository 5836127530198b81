# Generated from engine/mixclimb/api by `make crds`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    mixclimb.dev/schema: a6b0e00767a8891e
  name: proxyexperiments.mixclimb.dev
spec:
  group: mixclimb.dev
  names:
    categories:
    - mixclimb
    kind: ProxyExperiment
    plural: proxyexperiments
    singular: proxyexperiment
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
        description: Trains and evaluates one proxy model on one mixture.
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
            description: The mixture to try.
            properties:
              redo:
                additionalProperties:
                  maximum: 1000000000
                  minimum: 0
                  type: integer
                description: "Raise a stage's number, as in {arms: 1}, to have it done again. all stands for every stage."
                maxProperties: 16
                type: object
              round:
                description: The round, in the same store, whose clusters, proxy model and tasks are used.
                maxLength: 63
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                type: string
              setup:
                description: Set by the round that owns this resource, to pin its clusters, model and tasks. Leave it out.
                pattern: ^[0-9a-f]{64}$
                type: string
              suspend:
                default: false
                description: Pauses the work. Runs save their state and stop, and go on from there when this is false again.
                type: boolean
              weights:
                additionalProperties:
                  maximum: 1
                  minimum: 0
                  type: number
                description: Each cluster's share of the pool's tokens. A cluster that is left out gets none.
                maxProperties: 500
                minProperties: 1
                type: object
                x-kubernetes-validations:
                - message: they must add up to 1
                  rule: '[self.map(k, self[k])].all(w, w.sum() > 0.97999 && w.sum() < 1.02001)'
            required:
            - round
            - weights
            type: object
            x-kubernetes-validations:
            - message: redo takes only all, read, cluster, focus, decks, bases, search, arms, export, translate, filter
              rule: '!((has(self.redo))) || (self.redo.all(stage, stage in ["all", "read", "cluster", "focus", "decks", "bases", "search", "arms", "export", "translate", "filter"]))'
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
    served: true
    storage: true
    subresources:
      status: {}
