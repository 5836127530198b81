store:
  # Required: s3://bucket/prefix or obs://bucket/prefix. Each namespace gets a folder under it.
  uri: ""
  # The URL of OBS, MinIO or another S3 server. Empty means AWS.
  endpoint: ""
  region: ""
  # auto, path or virtual. Empty means virtual for obs:// and auto for s3://.
  addressing: ""
  # A Secret with AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, in this namespace and in each that runs rounds.
  # Empty leaves the credentials to the platform.
  secretName: mixclimb-store

translation:
  # A Secret with MIXCLIMB_TRANSLATOR_KEY, MIXCLIMB_JUDGE_KEY or both, in the namespaces whose servers need one.
  secretName: mixclimb-translation

hub:
  # A Secret with HF_TOKEN, in the namespaces that read gated or private data sets from the Hugging Face hub.
  secretName: mixclimb-hub

images:
  # Build them with `make images`, and push them to your registry. All must be of one version.
  operator: mixclimb-operator:0.1.0
  # For every profile that has no image of its own.
  engine: mixclimb-engine:0.1.0
  pullPolicy: IfNotPresent
  pullSecrets: []

# The namespaces to serve. Empty means all.
namespaces: []

# More variables for the operator and for every step, such as HF_ENDPOINT, HTTPS_PROXY and NO_PROXY. Give a secret one
# with valueFrom.
env: []

# The certificate authorities that the operator and every step trust, in place of the image's. So if they reach public
# servers too, it must hold the public ones.
caBundle:
  # A ConfigMap, in this namespace and in each that runs rounds. Empty keeps the image's.
  configMap: ""
  key: ca.crt

# For the operator and every step. Set the three ids to null where the platform assigns them, as OpenShift does.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 1000
  runAsGroup: 1000
  fsGroup: 1000
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}

# Where steps run. A resource names one in compute.profile, and every other step runs on cpu. Add your own, or set one
# to null to withdraw it. Every field is shown under ascend, and may be left out.
profiles:
  cpu:
    threads: 1
    resourcesPerDevice:
      requests: {cpu: 1, memory: 2Gi}
      limits: {cpu: 4, memory: 16Gi}
  cuda:
    image: mixclimb-engine-cuda:0.1.0
    deviceResource: nvidia.com/gpu
    deviceKind: cuda
    threads: 4
    resourcesPerDevice:
      requests: {cpu: 2, memory: 12Gi, ephemeral-storage: 20Gi}
      limits: {cpu: 8, memory: 96Gi}
    tolerations:
      - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
  ascend:
    image: mixclimb-engine-ascend:0.1.0
    # The namespaces that may use it. Empty means all.
    namespaces: []
    # Huawei's plugin has this name for the 910, the 910B and the A3. HAMi has others, such as huawei.com/Ascend910B3.
    deviceResource: huawei.com/Ascend910
    # npu, cuda or cpu. A step that sees fewer such devices than it asked for fails.
    deviceKind: npu
    # The memory of one device. A model that cannot fit is refused before it queues. 0 means that it is not known.
    deviceMemoryGib: 64
    # What compute.devices may be. Empty means any number.
    deviceCounts: [1, 2, 4, 8]
    # What it must be in a run on several nodes, which takes whole ones. 0 means any number.
    gangDevices: 8
    # A different number changes the last digits of results on a CPU.
    threads: 8
    # A pod gets this for each of its devices, or once if it has none.
    resourcesPerDevice:
      requests: {cpu: 8, memory: 32Gi, ephemeral-storage: 20Gi}
      limits: {cpu: 16, memory: 96Gi}
    # Requests and limits for a pod of any size. For a resource that is named here, neither of the above applies.
    resources: {}
    # For example {accelerator-type: module-910b-8}.
    nodeSelector: {}
    tolerations:
      - {key: huawei.com/Ascend910, operator: Exists, effect: NoSchedule}
    affinity: {}
    # Huawei makes its runtime the node's default. HAMi has a class named ascend.
    runtimeClassName: ""
    priorityClassName: ""
    # For credentials that the platform ties to a service account. It gets no token for the API server.
    serviceAccountName: ""
    # Huawei's Volcano wants {ring-controller.atlas: ascend-910b}.
    podLabels: {}
    podAnnotations: {}
    # For the Job and its PodGroup, such as {kueue.x-k8s.io/priority-class: low}.
    jobLabels: {}
    jobAnnotations: {}
    # Fields that replace those of podSecurityContext. Ascend's device nodes belong to 1000:1000 as a rule.
    podSecurityContext: {}
    # More volumes, and where the step's container mounts them.
    volumes: []
    volumeMounts: []
    # A list here replaces this one. Never give ASCEND_VISIBLE_DEVICES a value: the device plugin does.
    env:
      - {name: HCCL_CONNECT_TIMEOUT, value: "1200"}
      - {name: HCCL_EXEC_TIMEOUT, value: "1836"}
    # The limit of /dev/shm. Empty means the pod's memory.
    sharedMemory: ""
    # The volume for a step's files, such as {emptyDir: {sizeLimit: 500Gi}} or an ephemeral claim. Empty is an emptyDir.
    scratch: {}
    # A volume in which pods share their downloads from the hub, such as {persistentVolumeClaim: {claimName: models}}.
    modelCache: {}
    # For nodes without the Ascend runtime. Host paths need Pod Security's privileged level.
    mountDriver: false
    driverPaths:
      - /usr/local/Ascend/driver/lib64
      - /usr/local/Ascend/driver/version.info
      - /usr/local/dcmi
      - /usr/local/bin/npu-smi
      - /etc/ascend_install.info
    # Puts runs on several nodes on the host's network, and sets HCCL_IF_IP. It needs the privileged level too.
    hostNetwork: false
    # The LocalQueue that Jobs wait in.
    kueueQueue: ""
    # Has Volcano schedule each Job as one group, in this queue.
    volcanoQueue: ""

jobs:
  # Jobs at once for one resource.
  max: 32
  # A step that fails or hangs this often stalls its resource. Evictions do not count, and bad input is never retried.
  maxFailures: 3
  # The same for a faulty device, a node that turns its pod away, and a bucket or a server that does not answer.
  maxInfrastructureFailures: 10
  # The first wait before another attempt. It doubles, up to 32 times this.
  retrySeconds: 10
  # A step that gives no sign of life for this long is ended and tried again. At least 600, or 0 for never.
  hungSeconds: 3600
  # How long a step is kept off a node on which it found a faulty device.
  avoidNodeSeconds: 3600
  # How long a finished Job and its log are kept, unless a quota on Jobs needs the room.
  keepSeconds: 3600

operator:
  # Everything is listed this often, in case a watch has missed something.
  resyncSeconds: 60
  # The probes fail once a listing is this much overdue, or a reconcile has gone this long without ending a request.
  stuckSeconds: 600
  workers: 4
  # Holds all work while the CRDs are not this version's. It takes the right to read those four, across the cluster.
  checkDefinitions: true
  resources:
    requests: {cpu: 100m, memory: 256Mi}
    limits: {cpu: 2, memory: 1Gi}
  nodeSelector: {}
  tolerations: []
  affinity: {}
  priorityClassName: ""
  podLabels: {}
  podAnnotations: {}
  # For credentials that the platform ties to a service account, such as {eks.amazonaws.com/role-arn: ...}.
  serviceAccountAnnotations: {}
  # More volumes, and where the operator's container mounts them.
  volumes: []
  volumeMounts: []

userRoles:
  # The ClusterRoles <namespace>-<release>-edit and -view, for the four kinds.
  enabled: true
  # Adds them to Kubernetes' own admin, edit and view.
  aggregate: true

networkPolicy:
  # Lets only these reach the operator's port, and only other steps reach a step. It needs `namespaces` for the second.
  enabled: false
  # Empty means anyone.
  metricsFrom: []

monitoring:
  # The first two need the Prometheus Operator. The dashboards are a ConfigMap for Grafana's sidecar.
  serviceMonitor: false
  rules: false
  dashboards: true
  # For the ServiceMonitor and the PrometheusRule, such as {release: kube-prometheus-stack}.
  labels: {}
  dashboardLabels: {grafana_dashboard: "1"}
