# Generated from engine/mixclimb/api by `make crds`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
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
            properties:
              round:
                description: The round, in the same store, whose clusters, proxy model and tasks are used.
                maxLength: 63
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                type: string
              setup:
                description: Set by the round that owns this resource, to pin its clusters, model and tasks. Leave it out.
                pattern: ^[0-9a-f]{64}$
                type: string
              weights:
                additionalProperties:
                  maximum: 1
                  minimum: 0
                  type: number
                description: Each cluster's share of the pool's tokens. A cluster that is left out gets none.
                maxProperties: 500
                minProperties: 1
                type: object
            required:
            - round
            - weights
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
