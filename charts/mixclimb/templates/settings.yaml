apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "mixclimb.labels" . | nindent 4 }}
data:
  settings.json: | {{- include "mixclimb.settings" . | nindent 4 }}
