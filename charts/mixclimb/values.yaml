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

images:
  # Build them with `make images`, and push them to your registry. Both must be of one version.
  operator: mixclimb-operator:0.1.0
  engine: mixclimb-engine:0.1.0
  pullPolicy: IfNotPresent
  pullSecrets: []

# The namespaces to serve. Empty means all.
namespaces: []

# More environment variables for the operator and for every step, such as HF_ENDPOINT or a proxy.
env: []

# Where steps run. A resource names one in compute.profile, and every other step runs on cpu.
profiles:
  cpu:
    # A different number changes the last digits of results.
    threads: 1
    resources:
      requests: {cpu: 1, memory: 2Gi}
    nodeSelector: {}
    tolerations: []
  # A profile with devices also names their resource, and an image whose torch is built for them:
  # gpu: {deviceResource: nvidia.com/gpu, image: your-cuda-engine}

jobs:
  # Jobs at once for one resource.
  max: 32
  # A step that fails this often stalls its resource. Evictions do not count, and bad input is never tried again.
  maxFailures: 3
  # The first wait before another attempt. It doubles, up to 32 times this.
  retrySeconds: 10
  # How long a finished Job and its log are kept.
  keepSeconds: 3600

operator:
  # Unfinished resources are looked at this often, even if no event arrives.
  resyncSeconds: 60
  resources:
    requests: {cpu: 100m, memory: 256Mi}
    limits: {memory: 1Gi}
  nodeSelector: {}
  tolerations: []
