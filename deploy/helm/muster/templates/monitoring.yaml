{{- $metadata := include "muster.metadata" (list . "monitoring") | fromYaml }}
{{- $_ := mergeOverwrite $metadata.labels .Values.monitoring.labels }}
{{- if .Values.monitoring.prometheusOperator }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{- toYaml $metadata | nindent 2 }}
spec: {{- .Files.Get "monitoring/alerts.yaml" | fromYaml | toYaml | nindent 2 }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata: {{- toYaml $metadata | nindent 2 }}
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: muster
      app.kubernetes.io/instance: {{ quote .Release.Name }}
  podMetricsEndpoints:
    - port: probes
      # The gateway's certificate cannot name a pod's address, and a scrape sends no secret.
      tlsConfig: { insecureSkipVerify: true }
      relabelings:
        - { action: replace, sourceLabels: [__meta_kubernetes_pod_annotation_prometheus_io_scheme], targetLabel: __scheme__ }
{{- end }}
{{- if .Values.monitoring.dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- merge $metadata (dict "labels" (dict "grafana_dashboard" "1")) | toYaml | nindent 2 }}
data:
  muster.json: {{ .Files.Get "monitoring/dashboard.json" | quote }}
{{- end }}
