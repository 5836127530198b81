{{- if .Values.userRoles.enabled }}
{{- $reading := list "get" "list" "watch" }}
{{- range $role, $verbs := dict "view" $reading "edit" (concat $reading (list "create" "update" "patch" "delete" "deletecollection")) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ printf "%s-%s-%s" $.Release.Namespace $.Release.Name $role | quote }}
  labels:
    {{- include "mixclimb.labels" $ | nindent 4 }}
    {{- if $.Values.userRoles.aggregate }}
    rbac.authorization.k8s.io/aggregate-to-{{ $role }}: "true"
    {{- end }}
rules:
  - apiGroups: [mixclimb.dev]
    resources: [mixturerounds, proxyexperiments, targetarms, translationshards]
    verbs: {{ toJson $verbs }}
  - apiGroups: ["", batch]
    resources: [events, jobs, pods, pods/log]
    verbs: {{ toJson $reading }}
{{- end }}
{{- end }}
