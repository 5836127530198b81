apiVersion: v1
kind: Service
metadata:
  name: {{ printf "%s-metrics" .Release.Name | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "mixclimb.labels" . | nindent 4 }}
spec:
  selector: {{- include "mixclimb.selector" . | nindent 4 }}
  ports:
    - {name: http, port: 8080, targetPort: http}
{{- if .Values.monitoring.serviceMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ .Release.Name | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- merge (dict) .Values.monitoring.labels (include "mixclimb.labels" . | fromYaml) | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "mixclimb.selector" . | nindent 6 }}
  endpoints:
    # A series' namespace is its round's, and not the operator's.
    - {port: http, path: /metrics, honorLabels: true}
{{- end }}
{{- if .Values.monitoring.rules }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ .Release.Name | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- merge (dict) .Values.monitoring.labels (include "mixclimb.labels" . | fromYaml) | toYaml | nindent 4 }}
spec: {{- .Files.Get "rules/alerts.yaml" | nindent 2 }}
{{- end }}
{{- if .Values.monitoring.dashboards }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ printf "%s-dashboards" .Release.Name | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- merge (dict) .Values.monitoring.dashboardLabels (include "mixclimb.labels" . | fromYaml) | toYaml | nindent 4 }}
  annotations:
    # Flux would blank Grafana's variables.
    kustomize.toolkit.fluxcd.io/substitute: disabled
data:
  {{- range $path, $content := .Files.Glob "dashboards/*.json" }}
  mixclimb-{{ base $path }}: {{ toString $content | fromJson | toJson | quote }}
  {{- end }}
{{- end }}
