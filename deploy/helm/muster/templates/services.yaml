{{- range include "muster.services" . | fromYaml }}
{{- if .exposes }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "muster.metadata" (list $ .name) | nindent 2 }}
  {{- with (.service).annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ (.service).type | default "ClusterIP" }}
  {{- with (.service).clusterIP }}
  clusterIP: {{ quote . }}
  {{- end }}
  {{- if .admissionSecret }}
  # The webhook works without NATS, though the bridge is then unready.
  publishNotReadyAddresses: true
  {{- end }}
  selector:
    {{- include "muster.labels" (list $ .name) | nindent 4 }}
  ports: {{- toYaml .exposes | nindent 4 }}
{{- end }}
{{- end }}
