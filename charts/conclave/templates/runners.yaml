{{- range .Values.runners }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "conclave.name" $ }}-runner-{{ .name }}
  labels: {{- include "conclave.labels" $ | nindent 4 }}
spec:
  replicas: 1 # one harness; --parallel gives it more turns at a time
  selector:
    matchLabels:
      {{- include "conclave.release" $ | nindent 6 }}
      app.kubernetes.io/component: runner-{{ .name }}
  template:
    metadata:
      labels:
        {{- include "conclave.release" $ | nindent 8 }}
        app.kubernetes.io/component: runner-{{ .name }}
    spec:
      {{- include "conclave.pod" $ | nindent 6 }}
      containers:
        - name: runner
          image: {{ quote .image }}
          command: [conclave]
          args: {{ concat (list "run" "--agent" .agent) (.args | default list) | toJson }}
          envFrom:
            - secretRef: {name: {{ quote .existingSecret }}}
          env:
            - {name: CONCLAVE_URL, value: "http://{{ include "conclave.name" $ }}:{{ $.Values.service.port }}"}
            - {name: HOME, value: /home/runner}
            {{- range .extraEnv }}
            - {{ toJson . }}
            {{- end }}
          resources: {{ .resources | default dict | toJson }}
          securityContext: {{ toJson $.Values.securityContext }}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            - {name: home, mountPath: /home/runner}
      volumes:
        - {name: tmp, emptyDir: {}}
        - {name: home, emptyDir: {}}
{{- end }}
