{{- range include "muster.services" . | fromYaml }}
{{- $labels := include "muster.labels" (list $ .name) }}
{{- $registry := trimSuffix "/" $.Values.image.registry }}
{{- $isBridge := eq .name "kube-bridge" }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "muster.metadata" (list $ .name) | nindent 2 }}
spec:
  replicas: {{ .replicas }}
  # A new pod is ready once it has synced, so it can take over before an old one goes.
  strategy:
    rollingUpdate: { maxSurge: 1, maxUnavailable: 0 }
  selector:
    matchLabels:
      {{- $labels | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (fromYaml $labels) .podLabels | toYaml | nindent 8 }}
      annotations:
        {{- $scrape := dict "prometheus.io/scrape" "true" "prometheus.io/port" (toString .port) "prometheus.io/scheme" .scheme }}
        {{- mergeOverwrite $scrape .podAnnotations | toYaml | nindent 8 }}
    spec:
      {{- if $isBridge }}
      serviceAccountName: muster-kube-bridge
      {{- end }}
      automountServiceAccountToken: {{ $isBridge }}
      # A Service named "muster" would set MUSTER_PORT.
      enableServiceLinks: false
      {{- if eq .name "router" }}
      # The pod's first process then reaps what HAProxy leaves behind.
      shareProcessNamespace: true
      {{- end }}
      terminationGracePeriodSeconds: {{ .terminationGracePeriodSeconds }}
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      {{- with $.Values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      {{- with .priorityClassName }}
      priorityClassName: {{ quote . }}
      {{- end }}
      {{- with .nodeSelector }}
      nodeSelector: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with .tolerations }}
      tolerations: {{- toYaml . | nindent 8 }}
      {{- end }}
      affinity:
        {{- with .affinity }}
        {{- toYaml . | nindent 8 }}
        {{- else }}
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels:
                    {{- $labels | nindent 20 }}
        {{- end }}
      containers:
        - name: {{ .name }}
          image: {{ printf "%s/muster/%s:%s" $registry .name (.tag | default $.Chart.AppVersion) | trimPrefix "/" | quote }}
          imagePullPolicy: {{ empty $registry | ternary "Never" $.Values.image.pullPolicy }}
          args:
            - serve
            - {{ .name }}
            - --port={{ .port }}
            - --credentials=/etc/muster/credentials.json
            - {{ printf "--nats-url=%s" $.Values.nats.url | quote }}
            {{- range $flag, $value := .flags }}
            - {{ printf "--%s=%s" $flag $value | quote }}
            {{- end }}
            {{- range .args }}
            - {{ quote . }}
            {{- end }}
          env:
            {{- with $.Values.nats.replicas }}
            - { name: MUSTER_REPLICAS, value: {{ quote . }} }
            {{- end }}
            {{- if and (has .name (list "gateway" "consul-api" "xds")) (not .tls) }}
            - { name: MUSTER_BEHIND_TLS_PROXY, value: 'true' }
            {{- end }}
            {{- with .env }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - { name: probes, containerPort: {{ .port }}, protocol: TCP }
            {{- $probes := .port }}
            {{- range .exposes }}
            {{- if ne .targetPort $probes }}
            - { name: {{ .name }}, containerPort: {{ .targetPort }}, protocol: {{ .protocol }} }
            {{- end }}
            {{- end }}
          startupProbe:
            httpGet: { path: /healthz, port: probes, scheme: {{ upper .scheme }} }
            periodSeconds: 1
            failureThreshold: 60
          livenessProbe:
            httpGet: { path: /healthz, port: probes, scheme: {{ upper .scheme }} }
            timeoutSeconds: 5
          readinessProbe:
            httpGet: { path: /healthz/ready, port: probes, scheme: {{ upper .scheme }} }
            periodSeconds: 3
            timeoutSeconds: 3
          {{- if and .exposes (ne .name "router") (semverCompare ">=1.30-0" $.Capabilities.KubeVersion.Version) }}
          # It stops at once on SIGTERM, and its Service needs a moment to send it no more. The router waits by itself.
          lifecycle:
            preStop:
              sleep: { seconds: {{ min 5 .terminationGracePeriodSeconds }} }
          {{- end }}
          resources: {{- toYaml .resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: credentials, mountPath: /etc/muster, readOnly: true }
            {{- if .admissionSecret }}
            - { name: admission, mountPath: /etc/muster-admission, readOnly: true }
            {{- end }}
            {{- if eq .name "router" }}
            - { name: tmp, mountPath: /tmp }
            {{- end }}
            {{- with .volumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        - name: credentials
          secret: { secretName: {{ .secretName | default .fullName | quote }} }
        {{- with .admissionSecret }}
        - name: admission
          secret: { secretName: {{ quote . }} }
        {{- end }}
        {{- if eq .name "router" }}
        - name: tmp
          emptyDir: {}
        {{- end }}
        {{- with .volumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
{{- end }}
