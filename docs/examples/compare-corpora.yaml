# Does a translated corpus teach German? Put this file in the demo's folder, and run it.
# One shard of the demo's text becomes a German corpus and another the test, and one model is trained on each language.
apiVersion: mixclimb.dev/v1alpha1
kind: TranslationShard
metadata: {name: german}
spec:
  source: {uri: pool/cloud-services.jsonl}
  shard: {index: 0, count: 32}
  languages: {source: en, target: de}
  translator: {backend: ctranslate2, model: google-t5/t5-small}
  output: {uri: german}
---
apiVersion: mixclimb.dev/v1alpha1
kind: TranslationShard
metadata: {name: german-test}
spec:
  source: {uri: pool/cloud-services.jsonl}
  shard: {index: 100, count: 200}
  languages: {source: en, target: de}
  translator: {backend: ctranslate2, model: google-t5/t5-small}
  output: {uri: german-test}
---
apiVersion: mixclimb.dev/v1alpha1
kind: TargetArm
metadata: {name: on-german}
spec:
  data: {uri: german}
  base: {preset: nano, scratch: true}
  tokens: 3072
  training: {batchTokens: 128}
  seeds: 2
  evaluation:
    tasks: [{name: german, uri: german-test}]
---
apiVersion: mixclimb.dev/v1alpha1
kind: TargetArm
metadata: {name: on-english}
spec:
  data: {uri: pool/cloud-services.jsonl}
  base: {preset: nano, scratch: true}
  tokens: 3072
  training: {batchTokens: 128}
  seeds: 2
  evaluation:
    tasks: [{name: german, uri: german-test}]
