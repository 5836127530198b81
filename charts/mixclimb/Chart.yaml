apiVersion: v2
name: mixclimb
description: Finds the best data mixture for pretraining a language model
type: application
version: 0.1.0
appVersion: 0.1.0
# Jobs with a podFailurePolicy.
kubeVersion: ">=1.26.0-0"
