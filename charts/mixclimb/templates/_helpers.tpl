{{- define "mixclimb.selector" -}}
app.kubernetes.io/name: mixclimb
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "mixclimb.labels" -}}
{{ include "mixclimb.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* The listed namespaces, as JSON. An upgrade that can see the cluster leaves out those that have been deleted. */}}
{{- define "mixclimb.namespaces" -}}
{{- $present := list }}
{{- $looks := and .Values.namespaces .Release.IsUpgrade (lookup "v1" "Namespace" "" .Release.Namespace) }}
{{- range .Values.namespaces }}
{{- if or (not $looks) (eq (lookup "v1" "Namespace" "" . | dig "status" "phase" "") "Active") }}
{{- $present = append $present . }}
{{- end }}
{{- end }}
{{- toJson $present }}
{{- end }}

{{/* The environment that the operator and the steps share, as JSON. */}}
{{- define "mixclimb.env" -}}
{{- $store := .Values.store }}
{{- $env := list }}
{{- range $name, $value := dict "AWS_ENDPOINT_URL" $store.endpoint "AWS_DEFAULT_REGION" $store.region "MIXCLIMB_S3_ADDRESSING" $store.addressing }}
{{- if $value }}{{ $env = append $env (dict "name" $name "value" $value) }}{{ end }}
{{- end }}
{{- if .Values.caBundle.configMap }}
{{- range list "AWS_CA_BUNDLE" "SSL_CERT_FILE" "REQUESTS_CA_BUNDLE" }}
{{- $env = append $env (dict "name" . "value" "/etc/mixclimb-ca/ca.crt") }}
{{- end }}
{{- end }}
{{- toJson (concat $env .Values.env | default list) }}
{{- end }}

{{/* The volumes and the mounts that the operator and the steps share, as JSON. */}}
{{- define "mixclimb.volumes" -}}
{{- $volumes := list }}
{{- $mounts := list }}
{{- with .Values.caBundle.configMap }}
{{- $items := list (dict "key" $.Values.caBundle.key "path" "ca.crt") }}
{{- $volumes = list (dict "name" "ca-bundle" "configMap" (dict "name" . "items" $items)) }}
{{- $mounts = list (dict "name" "ca-bundle" "mountPath" "/etc/mixclimb-ca" "readOnly" true) }}
{{- end }}
{{- toJson (dict "volumes" $volumes "mounts" $mounts) }}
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
{{- $shared := include "mixclimb.volumes" . | fromJson }}
{{- dict
  "store" $values.store.uri
  "secretName" $values.store.secretName
  "namespaces" $values.namespaces
  "translationSecretName" $values.translation.secretName
  "hubSecretName" $values.hub.secretName
  "imagePullPolicy" $values.images.pullPolicy
  "imagePullSecrets" $values.images.pullSecrets
  "env" (include "mixclimb.env" . | fromJsonArray)
  "volumes" $shared.volumes
  "volumeMounts" $shared.mounts
  "podSecurityContext" ($values.podSecurityContext | default dict)
  "profiles" $profiles
  "maxJobs" $values.jobs.max
  "maxFailures" $values.jobs.maxFailures
  "maxInfrastructureFailures" $values.jobs.maxInfrastructureFailures
  "retrySeconds" $values.jobs.retrySeconds
  "hungSeconds" $values.jobs.hungSeconds
  "avoidNodeSeconds" $values.jobs.avoidNodeSeconds
  "keepJobsSeconds" $values.jobs.keepSeconds
  "resyncSeconds" $values.operator.resyncSeconds
  "stuckSeconds" $values.operator.stuckSeconds
  "workers" $values.operator.workers
  "checkDefinitions" $values.operator.checkDefinitions
  | toPrettyJson }}
{{- end }}
