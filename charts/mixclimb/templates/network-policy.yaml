{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ .Release.Name | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "mixclimb.labels" . | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "mixclimb.selector" . | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: http}]
      {{- with .Values.networkPolicy.metricsFrom }}
      from: {{ toJson . }}
      {{- end }}
{{- range include "mixclimb.namespaces" . | fromJsonArray }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ printf "%s-steps" $.Release.Name | quote }}
  namespace: {{ quote . }}
  labels: {{- include "mixclimb.labels" $ | nindent 4 }}
spec:
  podSelector:
    matchExpressions: [{key: mixclimb.dev/step, operator: Exists}]
  policyTypes: [Ingress]
  # On every port: torchrun has 29500 and HCCL sixteen from 60000, but gloo and NCCL take any that is free.
  ingress:
    - from:
        - podSelector:
            matchExpressions: [{key: mixclimb.dev/step, operator: Exists}]
{{- end }}
{{- end }}
