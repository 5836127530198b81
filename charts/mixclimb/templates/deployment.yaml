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
      labels: {{- include "mixclimb.labels" . | nindent 8 }}
      annotations:
        checksum/settings: {{ include "mixclimb.settings" . | sha256sum | quote }}
    spec:
      serviceAccountName: {{ .Release.Name | quote }}
      enableServiceLinks: false
      imagePullSecrets: {{ toJson .Values.images.pullSecrets }}
      nodeSelector: {{ toJson .Values.operator.nodeSelector }}
      tolerations: {{ toJson .Values.operator.tolerations }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: operator
          image: {{ .Values.images.operator | quote }}
          imagePullPolicy: {{ .Values.images.pullPolicy }}
          args: [/etc/mixclimb/settings.json, --listen, "0.0.0.0:8080"]
          env: {{ include "mixclimb.env" . }}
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
          resources: {{ toJson .Values.operator.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: settings, mountPath: /etc/mixclimb, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: settings
          configMap: {name: {{ .Release.Name | quote }}}
        - name: tmp
          emptyDir: {}
