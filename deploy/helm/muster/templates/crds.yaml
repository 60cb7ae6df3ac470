{{- /* Templates, since Helm never upgrades a chart's crds folder. */}}
{{- if .Values.kubernetes.crds }}
{{- /* Deleting a definition deletes its objects, and the bridge would delete them in Muster too. */}}
{{- $kept := dict "metadata" (dict "annotations" (dict "helm.sh/resource-policy" "keep")) }}
{{- range .Files.Get "generated/crds.yaml" | splitList "\n---\n" }}
---
{{ merge (fromYaml .) $kept | toYaml }}
{{- end }}
{{- end }}
