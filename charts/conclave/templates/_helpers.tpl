{{- define "conclave.name" -}}
{{ ternary .Release.Name (printf "%s-conclave" .Release.Name) (contains "conclave" .Release.Name) | trunc 55 | trimSuffix "-" }}
{{- end }}

{{- define "conclave.release" -}}
app.kubernetes.io/name: conclave
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "conclave.server" -}}
{{ include "conclave.release" . }}
app.kubernetes.io/component: server
{{- end }}

{{- define "conclave.labels" -}}
{{ include "conclave.release" . }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ .Chart.Name }}-{{ .Chart.Version }}
{{- end }}

{{- define "conclave.publicURL" -}}
{{- if .Values.publicURL }}{{ .Values.publicURL }}
{{- else if .Values.ingress.enabled }}https://{{ .Values.ingress.host }}
{{- end }}
{{- end }}

{{/* What the server's pods and the runners' have in common. Service links would add stray CONCLAVE_* variables. */}}
{{- define "conclave.pod" -}}
automountServiceAccountToken: false
enableServiceLinks: false
securityContext: {{ toJson .Values.podSecurityContext }}
{{- range $field := list "imagePullSecrets" "nodeSelector" "tolerations" "affinity" }}
{{- with index $.Values $field }}
{{ $field }}: {{ toJson . }}
{{- end }}
{{- end }}
{{- end }}
