{{- $redis := .Values.redis.existingSecret }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "conclave.name" . }}
  labels: {{- include "conclave.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    {{- if $redis }}
    type: RollingUpdate
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
    {{- else }}
    type: Recreate # the embedded store admits one process
    {{- end }}
  selector:
    matchLabels: {{- include "conclave.server" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "conclave.server" . | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations: {{ toJson . }}
      {{- end }}
    spec:
      {{- include "conclave.pod" . | nindent 6 }}
      terminationGracePeriodSeconds: 45
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "conclave.server" . | nindent 14 }}
      containers:
        - name: conclave
          image: "{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args: [serve]
          ports:
            - {name: http, containerPort: 8080}
            - {name: metrics, containerPort: 9090}
          envFrom:
            - secretRef: {name: {{ quote .Values.existingSecret }}}
          env:
            - {name: CONCLAVE_LISTEN, value: "0.0.0.0:8080"}
            - {name: CONCLAVE_METRICS_LISTEN, value: "0.0.0.0:9090"}
            {{- with include "conclave.publicURL" . }}
            - {name: CONCLAVE_PUBLIC_URL, value: {{ quote . }}}
            {{- end }}
            {{- with .Values.githubURL }}
            - {name: CONCLAVE_GITHUB_URL, value: {{ quote . }}}
            {{- end }}
            {{- with .Values.policy }}
            - {name: CONCLAVE_POLICY, value: {{ toYaml . | quote }}}
            {{- end }}
            {{- if $redis }}
            - name: CONCLAVE_REDIS_URL
              valueFrom:
                secretKeyRef: {name: {{ quote $redis }}, key: {{ quote .Values.redis.key }}}
            - {name: CONCLAVE_REDIS_DURABLE, value: {{ quote .Values.redis.durable }}}
            {{- else }}
            - {name: CONCLAVE_DATA_DIR, value: /data}
            {{- end }}
            {{- range .Values.extraEnv }}
            - {{ toJson . }}
            {{- end }}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 90
          livenessProbe: # not /readyz: a restart does not mend the store
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          {{- if $redis }}
          lifecycle:
            preStop: # GitHub does not resend, so keep serving until traffic has moved away
              sleep: {seconds: 5}
          {{- end }}
          resources: {{ toJson .Values.resources }}
          securityContext: {{ toJson .Values.securityContext }}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            {{- if not $redis }}
            - {name: data, mountPath: /data}
            {{- end }}
            {{- range .Values.extraVolumeMounts }}
            - {{ toJson . }}
            {{- end }}
      volumes:
        - {name: tmp, emptyDir: {}}
        {{- if not $redis }}
        - name: data
          persistentVolumeClaim:
            claimName: {{ .Values.persistence.existingClaim | default (include "conclave.name" .) | quote }}
        {{- end }}
        {{- range .Values.extraVolumes }}
        - {{ toJson . }}
        {{- end }}
