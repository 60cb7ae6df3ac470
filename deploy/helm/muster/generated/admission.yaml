apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: muster
webhooks:
  - name: membership.muster.dev
    admissionReviewVersions:
      - v1
    sideEffects: None
    failurePolicy: Fail
    timeoutSeconds: 10
    clientConfig:
      service:
        namespace: muster-system
        name: muster-kube-bridge
        port: 443
        path: /validate
    rules:
      - apiGroups:
          - maistra.io
        apiVersions:
          - "*"
        operations:
          - CREATE
          - UPDATE
        resources:
          - servicemeshcontrolplanes
          - servicemeshmembers
          - servicemeshmemberrolls
      - apiGroups:
          - muster.dev
        apiVersions:
          - "*"
        operations:
          - CREATE
          - UPDATE
        resources:
          - meshes
          - meshmembers
          - memberrolls
