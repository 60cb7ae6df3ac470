{{- $values := .Values.kubernetes.admission }}
{{- if $values.enabled }}
{{- $bridge := get (include "muster.services" . | fromYaml) "kube-bridge" }}
{{- if not (and $bridge $bridge.replicas) }}
  {{- fail "kubernetes.admission would refuse every write while no kube-bridge runs; switch it off too" }}
{{- end }}
{{- if and $values.secretName (not $values.ca) (not $values.annotations) }}
  {{- fail "kubernetes.admission.secretName needs its authority; give kubernetes.admission.ca, or annotations that have it injected" }}
{{- end }}
{{- $ca := b64enc $values.ca }}

{{- if not $values.secretName }}
{{- /* An upgrade keeps the certificate, or the webhook would fail until the pods had the new one. */}}
{{- $data := (lookup "v1" "Secret" .Release.Namespace (include "muster.admissionSecret" .)).data }}
{{- if not $data }}
  {{- $host := printf "%s.%s.svc" $bridge.fullName .Release.Namespace }}
  {{- $authority := genCA "Muster admission" 3650 }}
  {{- $own := genSignedCert "Muster admission webhook" nil (list $host) 3650 $authority }}
  {{- $data = dict "ca.crt" (b64enc $authority.Cert) "tls.crt" (b64enc $own.Cert) "tls.key" (b64enc $own.Key) }}
{{- end }}
{{- $ca = get $data "ca.crt" }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "muster.metadata" (list . "admission") | nindent 2 }}
type: kubernetes.io/tls
data: {{- toYaml $data | nindent 2 }}
{{- end }}

{{- $configuration := .Files.Get "generated/admission.yaml" | fromYaml }}
{{- with $values.annotations }}
  {{- $_ := set $configuration.metadata "annotations" . }}
{{- end }}
{{- range $configuration.webhooks }}
  {{- $_ := mergeOverwrite .clientConfig.service (dict "namespace" $.Release.Namespace "name" $bridge.fullName) }}
  {{- if $ca }}
    {{- $_ := set .clientConfig "caBundle" $ca }}
  {{- end }}
{{- end }}
---
{{ toYaml $configuration }}
{{- end }}
