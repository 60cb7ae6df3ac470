{{/* What sets each service apart: its port for probes and metrics, its own flags, and the ports of its Service. */}}
{{- define "muster.traits" -}}
{{- $gateway := .Values.services.gateway }}
gateway:
  port: 7400
  scheme: {{ ternary "https" "http" $gateway.tls }}
  {{- if $gateway.tls }}
  flags:
    tls-cert: /etc/muster/tls.crt
    tls-key: /etc/muster/tls.key
  {{- end }}
  exposes:
    - { name: {{ ternary "https" "http" $gateway.tls }}, port: 7400, targetPort: 7400, protocol: TCP }
registration: { port: 7401 }
health-aggregation: { port: 7402 }
membership: { port: 7403 }
remediation: { port: 7404 }
kube-bridge:
  port: 7405
  flags:
    cluster: {{ .Values.cluster | quote }}
    adapters: {{ join "," .Values.kubernetes.adapters | quote }}
    {{- with .Values.kubernetes.manage }}
    manage: {{ join "," . | quote }}
    {{- end }}
  {{- if .Values.kubernetes.admission.enabled }}
    admission-host: 0.0.0.0
    admission-tls-cert: /etc/muster-admission/tls.crt
    admission-tls-key: /etc/muster-admission/tls.key
  exposes:
    - { name: admission, port: 443, targetPort: 7443, protocol: TCP }
  admissionSecret: {{ include "muster.admissionSecret" . | quote }}
  {{- end }}
consul-bridge:
  port: 7406
  flags:
    cluster: {{ .Values.cluster | quote }}
auth: { port: 7407 }
router:
  port: 7408
  {{- with .Values.services.router.tcp }}
  flags:
    tcp: {{ join "," . | quote }}
  {{- end }}
  exposes:
    - { name: http, port: 80, targetPort: 7480, protocol: TCP }
    {{- range .Values.services.router.tcp }}
    {{- $port := splitList "=" . | first | atoi }}
    - { name: tcp-{{ $port }}, port: {{ $port }}, targetPort: {{ $port }}, protocol: TCP }
    {{- end }}
dns:
  port: 7409
  exposes:
    - { name: dns, port: 53, targetPort: 7453, protocol: UDP }
    - { name: dns-tcp, port: 53, targetPort: 7453, protocol: TCP }
{{- $consul := index .Values.services "consul-api" }}
consul-api:
  port: 8500
  scheme: {{ ternary "https" "http" $consul.tls }}
  {{- if $consul.tls }}
  flags: { tls-cert: /etc/muster/tls.crt, tls-key: /etc/muster/tls.key }
  {{- end }}
  exposes:
    - { name: {{ ternary "https" "http" $consul.tls }}, port: 8500, targetPort: 8500, protocol: TCP }
xds:
  port: 7415
  {{- if .Values.services.xds.tls }}
  flags: { tls-cert: /etc/muster/tls.crt, tls-key: /etc/muster/tls.key }
  {{- end }}
  exposes:
    - { name: grpc, port: 7416, targetPort: 7416, protocol: TCP }
incidents: { port: 7414 }
notifier: { port: 7411 }
prober:
  port: 7413
  flags:
    location: {{ .Values.services.prober.location | quote }}
    allow: {{ join "," .Values.services.prober.allow | quote }}
{{- end }}

{{/* The services that are switched on, by name, each with the defaults, its own values and its traits. */}}
{{- define "muster.services" -}}
{{- $traits := include "muster.traits" . | fromYaml }}
{{- $enabled := dict }}
{{- range $name, $own := .Values.services }}
  {{- if not (hasKey $traits $name) }}
    {{- fail (printf "services.%s is no service; choose from %s" $name (keys $traits | sortAlpha | join ", ")) }}
  {{- end }}
  {{- $base := dict "name" $name "fullName" (printf "%s-%s" $.Release.Name $name) "scheme" "http" }}
  {{- $service := mergeOverwrite $base (deepCopy $.Values.defaults) (deepCopy $own) (get $traits $name) }}
  {{- if $service.enabled }}
    {{- $_ := set $enabled $name $service }}
  {{- end }}
{{- end }}
{{- toYaml $enabled }}
{{- end }}

{{/* Takes the root and a service's name. No version is among these, so a new chart alone replaces no pod. */}}
{{- define "muster.labels" -}}
app.kubernetes.io/name: muster
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "muster.metadata" -}}
name: {{ (first .).Release.Name }}-{{ last . }}
namespace: {{ (first .).Release.Namespace | quote }}
labels:
  {{- include "muster.labels" . | nindent 2 }}
{{- end }}

{{- define "muster.admissionSecret" -}}
{{- .Values.kubernetes.admission.secretName | default (printf "%s-admission" .Release.Name) }}
{{- end }}
