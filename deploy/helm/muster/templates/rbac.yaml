{{- /* Picks from what `muster kubernetes rbac` prints, as its flags would. */}}
{{- if hasKey (include "muster.services" . | fromYaml) "kube-bridge" }}
{{- $values := .Values.kubernetes }}
{{- $objects := list }}
{{- $known := list "all" }}
{{- range .Files.Get "generated/rbac.yaml" | splitList "\n---\n" }}
  {{- $object := fromYaml . }}
  {{- if ne $object.kind "ServiceAccount" }}
    {{- $adapter := regexReplaceAll "^muster-(.+)-[a-z]+$" $object.metadata.name "${1}" }}
    {{- $known = append $known $adapter | uniq }}
    {{- $objects = append $objects (dict "adapter" $adapter "object" $object) }}
  {{- end }}
{{- end }}

{{- $running := has "all" $values.adapters | ternary $known $values.adapters }}
{{- $asked := pick $values "adapters" "allowWrites" "manage" }}
{{- $_ := set $asked "crds" (ternary (list "resources") list $values.crds) }}
{{- $_ := set $asked "admission" (ternary (list "admission") list $values.admission.enabled) }}
{{- range $key, $adapters := $asked }}
  {{- range without $adapters "all" }}
    {{- if not (has . $known) }}
      {{- fail (printf "kubernetes.%s: %q is no adapter; choose from %s" $key . (join ", " $known)) }}
    {{- else if not (has . $running) }}
      {{- fail (printf "kubernetes.%s needs %s, which is not among kubernetes.adapters; add it there" $key .) }}
    {{- end }}
  {{- end }}
{{- end }}
{{- $writers := concat $asked.allowWrites $asked.manage $asked.crds $asked.admission }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: muster-kube-bridge
  namespace: {{ .Release.Namespace | quote }}
{{- range $objects }}
{{- if has .adapter $running }}
{{- if eq .object.kind "ClusterRoleBinding" }}
  {{- $isGranted := or (hasSuffix "-observe" .object.metadata.name) (has "all" $writers) (has .adapter $writers) }}
  {{- $account := dict "kind" "ServiceAccount" "name" "muster-kube-bridge" "namespace" $.Release.Namespace }}
  {{- $_ := set .object "subjects" (ternary (list $account) list $isGranted) }}
{{- else if and $values.bindRoles (eq .object.metadata.name "muster-maistra-manage") }}
  {{- $rule := dict "apiGroups" (list "rbac.authorization.k8s.io") "resources" (list "clusterroles") "verbs" (list "bind") "resourceNames" $values.bindRoles }}
  {{- $_ := set .object "rules" (append .object.rules $rule) }}
{{- end }}
---
{{ toYaml .object }}
{{- end }}
{{- end }}
{{- $writesResources := and (has "resources" $running) (or (has "all" $writers) (has "resources" $writers)) }}
{{- if and $values.secretNamespaces (not (or (has "cluster-api" $running) $writesResources)) }}
  {{- fail "kubernetes.secretNamespaces is set, but no adapter reads Secrets; empty it, run cluster-api, or set kubernetes.crds" }}
{{- end }}
{{- range $values.secretNamespaces | default list | uniq }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: muster-secrets, namespace: {{ quote . }} }
rules:
  - { apiGroups: [''], resources: [secrets], verbs: [get] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: muster-secrets, namespace: {{ quote . }} }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: muster-secrets }
subjects:
  - { kind: ServiceAccount, name: muster-kube-bridge, namespace: {{ quote $.Release.Namespace }} }
{{- end }}
{{- end }}
