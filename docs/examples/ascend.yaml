# A round on Ascend with its data in OBS, and a German translation of the result.
apiVersion: mixclimb.dev/v1alpha1
kind: MixtureRound
metadata:
  name: science-npu
spec:
  pool:
    uri: obs://corpora/web/
  clustering:
    embedder: {model: "obs://models/all-MiniLM-L6-v2"}
    compute: {profile: ascend, devices: 1}
  focus:
    tokens: 20B
  evaluation:
    suite: stem
    suiteUri: obs://tasks/stem
  proxy:
    base: {checkpoint: "obs://models/Qwen3-0.6B-Base"}
    tokens: 500M
    compute: {profile: ascend, devices: 1}
  search:
    iterations: [6, 3, 3]
    parallelism: 8
    supplyTokens: 20B
  target:
    base: {checkpoint: "obs://models/Qwen3-1.7B-Base"}
    tokens: 3B
    training: {batchTokens: 1048576}
    compute: {profile: ascend, devices: 8, nodes: 2}
  export:
    tokens: 20B
  translation:
    languages: {source: en, target: de}
    translator:
      backend: openai
      endpoint: http://translator.models.svc:8000/v1
      model: translator
      options: {chat_template_kwargs: {enable_thinking: false}}
    shards: 200
    parallelism: 4
    output: {uri: "obs://corpora/science-de/"}
  budget:
    deviceHours: 2500
