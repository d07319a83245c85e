{{- if .Values.serviceMonitor.enabled }}
# Metrics need no token on this port, so it has a Service of its own that never leaves the cluster.
apiVersion: v1
kind: Service
metadata:
  name: {{ include "conclave.name" . }}-metrics
  labels:
    {{- include "conclave.labels" . | nindent 4 }}
    app.kubernetes.io/component: metrics
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {{- include "conclave.server" . | nindent 4 }}
  ports:
    - {name: metrics, port: 9090, targetPort: metrics}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "conclave.name" . }}
  labels: {{ merge (dict) .Values.serviceMonitor.labels (include "conclave.labels" . | fromYaml) | toJson }}
spec:
  selector:
    matchLabels:
      {{- include "conclave.release" . | nindent 6 }}
      app.kubernetes.io/component: metrics
  endpoints:
    - {port: metrics, interval: {{ quote .Values.serviceMonitor.interval }}}
{{- end }}
{{- if .Values.prometheusRule.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "conclave.name" . }}
  labels: {{ merge (dict) .Values.prometheusRule.labels (include "conclave.labels" . | fromYaml) | toJson }}
spec: {{- .Files.Get "files/alerts.yaml" | nindent 2 }}
{{- end }}
