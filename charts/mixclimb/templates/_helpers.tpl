{{- define "mixclimb.selector" -}}
app.kubernetes.io/name: mixclimb
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "mixclimb.labels" -}}
{{ include "mixclimb.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* The environment that the operator and the steps share, as JSON. */}}
{{- define "mixclimb.env" -}}
{{- $store := .Values.store }}
{{- $env := list }}
{{- range $name, $value := dict "AWS_ENDPOINT_URL" $store.endpoint "AWS_DEFAULT_REGION" $store.region "MIXCLIMB_S3_ADDRESSING" $store.addressing }}
{{- if $value }}{{ $env = append $env (dict "name" $name "value" $value) }}{{ end }}
{{- end }}
{{- toJson (concat $env .Values.env | default list) }}
{{- end }}

{{- define "mixclimb.settings" -}}
{{- $values := .Values }}
{{- if not (regexMatch "^(s3|obs)://[^/]+" $values.store.uri) }}
{{- fail "store.uri is required, and must be s3://bucket/prefix or obs://bucket/prefix" }}
{{- end }}
{{- if and (hasPrefix "obs://" $values.store.uri) (not $values.store.endpoint) }}
{{- fail "an obs:// store needs store.endpoint" }}
{{- end }}
{{- $profiles := dict }}
{{- range $name, $profile := $values.profiles }}
{{- if kindIs "map" $profile }}
{{- $_ := set $profiles $name (merge (dict "image" ($profile.image | default $values.images.engine)) $profile) }}
{{- end }}
{{- end }}
{{- dict
  "store" $values.store.uri
  "secretName" $values.store.secretName
  "namespaces" $values.namespaces
  "translationSecretName" $values.translation.secretName
  "imagePullPolicy" $values.images.pullPolicy
  "imagePullSecrets" $values.images.pullSecrets
  "env" (include "mixclimb.env" . | fromJsonArray)
  "profiles" $profiles
  "maxJobs" $values.jobs.max
  "maxFailures" $values.jobs.maxFailures
  "maxInfrastructureFailures" $values.jobs.maxInfrastructureFailures
  "retrySeconds" $values.jobs.retrySeconds
  "keepJobsSeconds" $values.jobs.keepSeconds
  "resyncSeconds" $values.operator.resyncSeconds
  "stuckSeconds" $values.operator.stuckSeconds
  "workers" $values.operator.workers
  "checkDefinitions" $values.operator.checkDefinitions
  | toPrettyJson }}
{{- end }}
