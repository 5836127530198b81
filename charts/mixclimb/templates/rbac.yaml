apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .Release.Name | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "mixclimb.labels" . | nindent 4 }}
  annotations: {{ toJson .Values.operator.serviceAccountAnnotations }}
{{- $name := printf "%s-%s-operator" .Release.Namespace .Release.Name }}
{{- $volcano := false }}
{{- range .Values.profiles }}{{ if and . .volcanoQueue }}{{ $volcano = true }}{{ end }}{{ end }}
{{- $kueue := false }}
{{- range .Values.profiles }}{{ if and . .kueueQueue }}{{ $kueue = true }}{{ end }}{{ end }}
{{- range $namespace := empty .Values.namespaces | ternary (list "") (include "mixclimb.namespaces" . | fromJsonArray) }}
{{- $kind := ternary "Role" "ClusterRole" (ne $namespace "") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  name: {{ $name | quote }}
  {{- with $namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels: {{- include "mixclimb.labels" $ | nindent 4 }}
rules:
  - apiGroups: [mixclimb.dev]
    resources: [mixturerounds]
    verbs: [list, watch]
  - apiGroups: [mixclimb.dev]
    resources: [proxyexperiments, targetarms, translationshards]
    verbs: [get, list, watch, create, update, delete]
  - apiGroups: [mixclimb.dev]
    resources: [mixturerounds/status, proxyexperiments/status, targetarms/status, translationshards/status]
    verbs: [update]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [events]
    verbs: [list, create]
  - apiGroups: [""]
    resources: [services]
    verbs: [create]
  {{- if $kueue }}
  - apiGroups: [kueue.x-k8s.io]
    resources: [workloads]
    verbs: [list]
  {{- end }}
  {{- if $volcano }}
  - apiGroups: [scheduling.volcano.sh]
    resources: [podgroups]
    verbs: [create]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  name: {{ $name | quote }}
  {{- with $namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels: {{- include "mixclimb.labels" $ | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ $name | quote }}}
subjects:
  - {kind: ServiceAccount, name: {{ $.Release.Name | quote }}, namespace: {{ $.Release.Namespace | quote }}}
{{- end }}
{{- if .Values.operator.checkDefinitions }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ printf "%s-definitions" $name | quote }}
  labels: {{- include "mixclimb.labels" . | nindent 4 }}
rules:
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames:
      - mixturerounds.mixclimb.dev
      - proxyexperiments.mixclimb.dev
      - targetarms.mixclimb.dev
      - translationshards.mixclimb.dev
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ printf "%s-definitions" $name | quote }}
  labels: {{- include "mixclimb.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ printf "%s-definitions" $name | quote }}}
subjects:
  - {kind: ServiceAccount, name: {{ .Release.Name | quote }}, namespace: {{ .Release.Namespace | quote }}}
{{- end }}
