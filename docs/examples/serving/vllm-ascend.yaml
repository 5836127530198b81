# A translator for the openai backend, at http://translator.models.svc:8000/v1, under the name translator.
apiVersion: v1
kind: Namespace
metadata: {name: models}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: translator, namespace: models}
spec:
  replicas: 1
  # A second pod would wait for the first one's NPUs.
  strategy: {type: Recreate}
  selector:
    matchLabels: {app: translator}
  template:
    metadata:
      labels: {app: translator}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      containers:
        - name: vllm
          # Your copy of vllm-ascend's image, in the version that goes with the nodes' driver.
          image: vllm-ascend
          # As arguments, so that the image's entry point, if it has one, still sets CANN up.
          args:
            - vllm
            - serve
            - Qwen/Qwen2.5-32B-Instruct
            - --served-model-name=translator
            - --tensor-parallel-size=4
            # Room for the instructions, the context, a chunk and the longest reply.
            - --max-model-len=8192
            - --max-num-seqs=256
          env:
            - name: VLLM_API_KEY
              valueFrom:
                secretKeyRef: {name: mixclimb-translation, key: MIXCLIMB_TRANSLATOR_KEY, optional: true}
          ports: [{name: http, containerPort: 8000}]
          startupProbe: {httpGet: {path: /health, port: http}, periodSeconds: 10, failureThreshold: 360}
          readinessProbe: {httpGet: {path: /health, port: http}}
          resources:
            limits: {huawei.com/Ascend910: 4}
          volumeMounts: [{name: shared-memory, mountPath: /dev/shm}]
      volumes: [{name: shared-memory, emptyDir: {medium: Memory}}]
---
apiVersion: v1
kind: Service
metadata: {name: translator, namespace: models}
spec:
  selector: {app: translator}
  ports: [{name: http, port: 8000, targetPort: http}]
