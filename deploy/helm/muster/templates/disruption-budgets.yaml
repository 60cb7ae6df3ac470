{{- range include "muster.services" . | fromYaml }}
{{- if gt (int .replicas) 1 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "muster.metadata" (list $ .name) | nindent 2 }}
spec:
  maxUnavailable: {{ toJson .maxUnavailable }}
  {{- if semverCompare ">=1.27-0" $.Capabilities.KubeVersion.Version }}
  # Without NATS no pod is ready, and that must not hold up a drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  {{- end }}
  selector:
    matchLabels:
      {{- include "muster.labels" (list $ .name) | nindent 6 }}
{{- end }}
{{- end }}
