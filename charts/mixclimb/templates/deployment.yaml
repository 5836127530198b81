{{- $operator := .Values.operator }}
{{- $shared := include "mixclimb.volumes" . | fromJson -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "mixclimb.labels" . | nindent 4 }}
spec:
  # Steps go on while the operator is down, so one replica is enough.
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {{- include "mixclimb.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{ merge (include "mixclimb.labels" . | fromYaml) $operator.podLabels | toJson }}
      {{- $checksum := dict "checksum/settings" (include "mixclimb.settings" . | sha256sum) }}
      annotations: {{ merge $checksum $operator.podAnnotations | toJson }}
    spec:
      serviceAccountName: {{ .Release.Name | quote }}
      enableServiceLinks: false
      imagePullSecrets: {{ toJson .Values.images.pullSecrets }}
      nodeSelector: {{ toJson $operator.nodeSelector }}
      tolerations: {{ toJson $operator.tolerations }}
      affinity: {{ toJson $operator.affinity }}
      priorityClassName: {{ quote $operator.priorityClassName }}
      securityContext: {{ toJson .Values.podSecurityContext }}
      containers:
        - name: operator
          image: {{ .Values.images.operator | quote }}
          imagePullPolicy: {{ .Values.images.pullPolicy }}
          args: [/etc/mixclimb/settings.json, --listen, "0.0.0.0:8080"]
          {{- /* kopf asks for the user's name, which a UID that the image does not know lacks. */}}
          {{- $own := list (dict "name" "USER" "value" "mixclimb") (dict "name" "MIXCLIMB_S3_KEYS_FOLDER" "value" "/store-keys") }}
          env: {{ concat $own (include "mixclimb.env" . | fromJsonArray) | toJson }}
          workingDir: /tmp
          {{- with .Values.store.secretName }}
          envFrom:
            # Without it the operator still starts, and says on each resource that it has no credentials.
            - secretRef: {name: {{ quote . }}, optional: true}
          {{- end }}
          ports:
            - {name: http, containerPort: 8080}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 90
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 10
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 30
            timeoutSeconds: 10
          resources: {{ toJson $operator.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: settings, mountPath: /etc/mixclimb, readOnly: true}
            - {name: tmp, mountPath: /tmp}
            {{- if .Values.store.secretName }}
            - {name: store-keys, mountPath: /store-keys, readOnly: true}
            {{- end }}
            {{- range concat $shared.mounts $operator.volumeMounts }}
            - {{ toJson . }}
            {{- end }}
      volumes:
        {{- with .Values.store.secretName }}
        - name: store-keys
          secret: {secretName: {{ quote . }}, optional: true}
        {{- end }}
        - name: settings
          configMap: {name: {{ .Release.Name | quote }}}
        - name: tmp
          emptyDir: {}
        {{- range concat $shared.volumes $operator.volumes }}
        - {{ toJson . }}
        {{- end }}
