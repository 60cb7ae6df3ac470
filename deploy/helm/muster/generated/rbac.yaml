apiVersion: v1
kind: ServiceAccount
metadata:
  name: muster-kube-bridge
  namespace: muster-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: muster-pods-observe
rules:
  - apiGroups:
      - ""
    resources:
      - pods
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - ""
    resources:
      - services
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - discovery.k8s.io
    resources:
      - endpointslices
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - ""
    resources:
      - nodes
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - ""
    resources:
      - namespaces
    verbs:
      - get
    resourceNames:
      - kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: muster-pods-observe
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: muster-pods-observe
subjects:
  - kind: ServiceAccount
    name: muster-kube-bridge
    namespace: muster-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: muster-pods-manage
rules:
  - apiGroups:
      - ""
    resources:
      - pods
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - ""
    resources:
      - services
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - discovery.k8s.io
    resources:
      - endpointslices
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - ""
    resources:
      - nodes
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - ""
    resources:
      - namespaces
    verbs:
      - get
    resourceNames:
      - kube-system
  - apiGroups:
      - ""
    resources:
      - events
    verbs:
      - create
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: muster-pods-manage
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: muster-pods-manage
subjects: []
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: muster-slices-observe
rules:
  - apiGroups:
      - ""
    resources:
      - services
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - discovery.k8s.io
    resources:
      - endpointslices
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - ""
    resources:
      - namespaces
    verbs:
      - get
    resourceNames:
      - kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: muster-slices-observe
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: muster-slices-observe
subjects:
  - kind: ServiceAccount
    name: muster-kube-bridge
    namespace: muster-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: muster-slices-manage
rules:
  - apiGroups:
      - ""
    resources:
      - services
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - discovery.k8s.io
    resources:
      - endpointslices
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - ""
    resources:
      - namespaces
    verbs:
      - get
    resourceNames:
      - kube-system
  - apiGroups:
      - discovery.k8s.io
    resources:
      - endpointslices
    verbs:
      - create
      - update
      - delete
  - apiGroups:
      - ""
    resources:
      - events
    verbs:
      - create
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: muster-slices-manage
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: muster-slices-manage
subjects: []
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: muster-istio-observe
rules:
  - apiGroups:
      - networking.istio.io
    resources:
      - workloadentries
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - networking.istio.io
    resources:
      - workloadgroups
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - apiextensions.k8s.io
    resources:
      - customresourcedefinitions
    verbs:
      - get
    resourceNames:
      - workloadentries.networking.istio.io
      - workloadgroups.networking.istio.io
  - apiGroups:
      - ""
    resources:
      - namespaces
    verbs:
      - get
    resourceNames:
      - kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: muster-istio-observe
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: muster-istio-observe
subjects:
  - kind: ServiceAccount
    name: muster-kube-bridge
    namespace: muster-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: muster-istio-manage
rules:
  - apiGroups:
      - networking.istio.io
    resources:
      - workloadentries
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - networking.istio.io
    resources:
      - workloadgroups
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - apiextensions.k8s.io
    resources:
      - customresourcedefinitions
    verbs:
      - get
    resourceNames:
      - workloadentries.networking.istio.io
      - workloadgroups.networking.istio.io
  - apiGroups:
      - ""
    resources:
      - namespaces
    verbs:
      - get
    resourceNames:
      - kube-system
  - apiGroups:
      - networking.istio.io
    resources:
      - workloadentries
    verbs:
      - create
      - patch
      - delete
  - apiGroups:
      - networking.istio.io
    resources:
      - workloadentries/status
    verbs:
      - patch
  - apiGroups:
      - ""
    resources:
      - events
    verbs:
      - create
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: muster-istio-manage
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: muster-istio-manage
subjects: []
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: muster-resources-observe
rules:
  - apiGroups:
      - muster.dev
    resources:
      - workloads
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - muster.dev
    resources:
      - workloadgroups
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - muster.dev
    resources:
      - maintenances
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - muster.dev
    resources:
      - weightoverrides
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - muster.dev
    resources:
      - meshes
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - muster.dev
    resources:
      - meshmembers
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - muster.dev
    resources:
      - memberrolls
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - muster.dev
    resources:
      - remediationpolicies
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - muster.dev
    resources:
      - webhooks
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - muster.dev
    resources:
      - servicepolicies
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - muster.dev
    resources:
      - silences
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - apiextensions.k8s.io
    resources:
      - customresourcedefinitions
    verbs:
      - get
    resourceNames:
      - workloads.muster.dev
      - workloadgroups.muster.dev
      - maintenances.muster.dev
      - weightoverrides.muster.dev
      - meshes.muster.dev
      - meshmembers.muster.dev
      - memberrolls.muster.dev
      - remediationpolicies.muster.dev
      - webhooks.muster.dev
      - servicepolicies.muster.dev
      - silences.muster.dev
  - apiGroups:
      - ""
    resources:
      - namespaces
    verbs:
      - get
    resourceNames:
      - kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: muster-resources-observe
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: muster-resources-observe
subjects:
  - kind: ServiceAccount
    name: muster-kube-bridge
    namespace: muster-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: muster-resources-manage
rules:
  - apiGroups:
      - muster.dev
    resources:
      - workloads
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - muster.dev
    resources:
      - workloadgroups
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - muster.dev
    resources:
      - maintenances
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - muster.dev
    resources:
      - weightoverrides
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - muster.dev
    resources:
      - meshes
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - muster.dev
    resources:
      - meshmembers
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - muster.dev
    resources:
      - memberrolls
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - muster.dev
    resources:
      - remediationpolicies
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - muster.dev
    resources:
      - webhooks
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - muster.dev
    resources:
      - servicepolicies
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - muster.dev
    resources:
      - silences
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - apiextensions.k8s.io
    resources:
      - customresourcedefinitions
    verbs:
      - get
    resourceNames:
      - workloads.muster.dev
      - workloadgroups.muster.dev
      - maintenances.muster.dev
      - weightoverrides.muster.dev
      - meshes.muster.dev
      - meshmembers.muster.dev
      - memberrolls.muster.dev
      - remediationpolicies.muster.dev
      - webhooks.muster.dev
      - servicepolicies.muster.dev
      - silences.muster.dev
  - apiGroups:
      - ""
    resources:
      - namespaces
    verbs:
      - get
    resourceNames:
      - kube-system
  - apiGroups:
      - muster.dev
    resources:
      - workloads/status
    verbs:
      - update
  - apiGroups:
      - muster.dev
    resources:
      - workloadgroups/status
    verbs:
      - update
  - apiGroups:
      - muster.dev
    resources:
      - maintenances/status
    verbs:
      - update
  - apiGroups:
      - muster.dev
    resources:
      - weightoverrides/status
    verbs:
      - update
  - apiGroups:
      - muster.dev
    resources:
      - meshes/status
    verbs:
      - update
  - apiGroups:
      - muster.dev
    resources:
      - meshmembers/status
    verbs:
      - update
  - apiGroups:
      - muster.dev
    resources:
      - memberrolls/status
    verbs:
      - update
  - apiGroups:
      - muster.dev
    resources:
      - remediationpolicies/status
    verbs:
      - update
  - apiGroups:
      - muster.dev
    resources:
      - webhooks/status
    verbs:
      - update
  - apiGroups:
      - muster.dev
    resources:
      - servicepolicies/status
    verbs:
      - update
  - apiGroups:
      - muster.dev
    resources:
      - silences/status
    verbs:
      - update
  - apiGroups:
      - ""
    resources:
      - events
    verbs:
      - create
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: muster-resources-manage
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: muster-resources-manage
subjects: []
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: muster-cluster-api-observe
rules:
  - apiGroups:
      - cluster.x-k8s.io
    resources:
      - clusters
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - cluster.x-k8s.io
    resources:
      - machines
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - cluster.x-k8s.io
    resources:
      - machinehealthchecks
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - apiextensions.k8s.io
    resources:
      - customresourcedefinitions
    verbs:
      - get
    resourceNames:
      - clusters.cluster.x-k8s.io
      - machines.cluster.x-k8s.io
      - machinehealthchecks.cluster.x-k8s.io
  - apiGroups:
      - ""
    resources:
      - namespaces
    verbs:
      - get
    resourceNames:
      - kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: muster-cluster-api-observe
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: muster-cluster-api-observe
subjects:
  - kind: ServiceAccount
    name: muster-kube-bridge
    namespace: muster-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: muster-cluster-api-manage
rules:
  - apiGroups:
      - cluster.x-k8s.io
    resources:
      - clusters
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - cluster.x-k8s.io
    resources:
      - machines
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - cluster.x-k8s.io
    resources:
      - machinehealthchecks
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - apiextensions.k8s.io
    resources:
      - customresourcedefinitions
    verbs:
      - get
    resourceNames:
      - clusters.cluster.x-k8s.io
      - machines.cluster.x-k8s.io
      - machinehealthchecks.cluster.x-k8s.io
  - apiGroups:
      - ""
    resources:
      - namespaces
    verbs:
      - get
    resourceNames:
      - kube-system
  - apiGroups:
      - cluster.x-k8s.io
    resources:
      - machines/status
    verbs:
      - patch
  - apiGroups:
      - cluster.x-k8s.io
    resources:
      - machinehealthchecks/status
    verbs:
      - patch
  - apiGroups:
      - cluster.x-k8s.io
    resources:
      - machinehealthchecks
    verbs:
      - patch
      - delete
  - apiGroups:
      - ""
    resources:
      - events
    verbs:
      - create
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: muster-cluster-api-manage
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: muster-cluster-api-manage
subjects: []
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: muster-machine-api-observe
rules:
  - apiGroups:
      - machine.openshift.io
    resources:
      - machines
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - machine.openshift.io
    resources:
      - machinehealthchecks
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - ""
    resources:
      - nodes
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - config.openshift.io
    resources:
      - clusterversions
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - apiextensions.k8s.io
    resources:
      - customresourcedefinitions
    verbs:
      - get
    resourceNames:
      - machines.machine.openshift.io
      - machinehealthchecks.machine.openshift.io
      - clusterversions.config.openshift.io
  - apiGroups:
      - ""
    resources:
      - namespaces
    verbs:
      - get
    resourceNames:
      - kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: muster-machine-api-observe
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: muster-machine-api-observe
subjects:
  - kind: ServiceAccount
    name: muster-kube-bridge
    namespace: muster-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: muster-machine-api-manage
rules:
  - apiGroups:
      - machine.openshift.io
    resources:
      - machines
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - machine.openshift.io
    resources:
      - machinehealthchecks
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - ""
    resources:
      - nodes
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - config.openshift.io
    resources:
      - clusterversions
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - apiextensions.k8s.io
    resources:
      - customresourcedefinitions
    verbs:
      - get
    resourceNames:
      - machines.machine.openshift.io
      - machinehealthchecks.machine.openshift.io
      - clusterversions.config.openshift.io
  - apiGroups:
      - ""
    resources:
      - namespaces
    verbs:
      - get
    resourceNames:
      - kube-system
  - apiGroups:
      - machine.openshift.io
    resources:
      - machines
    verbs:
      - patch
      - delete
  - apiGroups:
      - machine.openshift.io
    resources:
      - machinehealthchecks/status
    verbs:
      - patch
  - apiGroups:
      - ""
    resources:
      - events
    verbs:
      - create
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: muster-machine-api-manage
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: muster-machine-api-manage
subjects: []
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: muster-nodes-observe
rules:
  - apiGroups:
      - ""
    resources:
      - nodes
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - config.openshift.io
    resources:
      - clusterversions
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - apiextensions.k8s.io
    resources:
      - customresourcedefinitions
    verbs:
      - get
    resourceNames:
      - clusterversions.config.openshift.io
  - apiGroups:
      - policy
    resources:
      - poddisruptionbudgets
    verbs:
      - list
  - apiGroups:
      - ""
    resources:
      - pods
    verbs:
      - list
  - apiGroups:
      - ""
    resources:
      - namespaces
    verbs:
      - get
    resourceNames:
      - kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: muster-nodes-observe
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: muster-nodes-observe
subjects:
  - kind: ServiceAccount
    name: muster-kube-bridge
    namespace: muster-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: muster-nodes-manage
rules:
  - apiGroups:
      - ""
    resources:
      - nodes
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - config.openshift.io
    resources:
      - clusterversions
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - apiextensions.k8s.io
    resources:
      - customresourcedefinitions
    verbs:
      - get
    resourceNames:
      - clusterversions.config.openshift.io
  - apiGroups:
      - policy
    resources:
      - poddisruptionbudgets
    verbs:
      - list
  - apiGroups:
      - ""
    resources:
      - pods
    verbs:
      - list
  - apiGroups:
      - ""
    resources:
      - namespaces
    verbs:
      - get
    resourceNames:
      - kube-system
  - apiGroups:
      - ""
    resources:
      - events
    verbs:
      - create
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: muster-nodes-manage
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: muster-nodes-manage
subjects: []
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: muster-medik8s-observe
rules:
  - apiGroups:
      - ""
    resources:
      - nodes
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - config.openshift.io
    resources:
      - clusterversions
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - apiextensions.k8s.io
    resources:
      - customresourcedefinitions
    verbs:
      - get
    resourceNames:
      - clusterversions.config.openshift.io
  - apiGroups:
      - policy
    resources:
      - poddisruptionbudgets
    verbs:
      - list
  - apiGroups:
      - ""
    resources:
      - pods
    verbs:
      - list
  - apiGroups:
      - remediation.medik8s.io
    resources:
      - nodehealthchecks
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - machine.openshift.io
    resources:
      - machinehealthchecks
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - apiextensions.k8s.io
    resources:
      - customresourcedefinitions
    verbs:
      - get
    resourceNames:
      - nodehealthchecks.remediation.medik8s.io
      - machinehealthchecks.machine.openshift.io
  - apiGroups:
      - coordination.k8s.io
    resources:
      - leases
    verbs:
      - list
      - watch
    resourceNames:
      - e1f13584.medik8s.io
  - apiGroups:
      - ""
    resources:
      - namespaces
    verbs:
      - get
    resourceNames:
      - kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: muster-medik8s-observe
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: muster-medik8s-observe
subjects:
  - kind: ServiceAccount
    name: muster-kube-bridge
    namespace: muster-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: muster-medik8s-manage
rules:
  - apiGroups:
      - ""
    resources:
      - nodes
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - config.openshift.io
    resources:
      - clusterversions
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - apiextensions.k8s.io
    resources:
      - customresourcedefinitions
    verbs:
      - get
    resourceNames:
      - clusterversions.config.openshift.io
  - apiGroups:
      - policy
    resources:
      - poddisruptionbudgets
    verbs:
      - list
  - apiGroups:
      - ""
    resources:
      - pods
    verbs:
      - list
  - apiGroups:
      - remediation.medik8s.io
    resources:
      - nodehealthchecks
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - machine.openshift.io
    resources:
      - machinehealthchecks
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - apiextensions.k8s.io
    resources:
      - customresourcedefinitions
    verbs:
      - get
    resourceNames:
      - nodehealthchecks.remediation.medik8s.io
      - machinehealthchecks.machine.openshift.io
  - apiGroups:
      - coordination.k8s.io
    resources:
      - leases
    verbs:
      - list
      - watch
    resourceNames:
      - e1f13584.medik8s.io
  - apiGroups:
      - ""
    resources:
      - namespaces
    verbs:
      - get
    resourceNames:
      - kube-system
  - apiGroups:
      - remediation.medik8s.io
    resources:
      - nodehealthchecks/status
    verbs:
      - patch
  - apiGroups:
      - ""
    resources:
      - nodes
    verbs:
      - patch
  - apiGroups:
      - machine.openshift.io
    resources:
      - machines
    verbs:
      - get
  - apiGroups:
      - coordination.k8s.io
    resources:
      - leases
    verbs:
      - get
      - create
      - patch
      - delete
  - apiGroups:
      - ""
    resources:
      - namespaces
    verbs:
      - create
  - apiGroups:
      - ""
    resources:
      - events
    verbs:
      - create
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: muster-medik8s-manage
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: muster-medik8s-manage
subjects: []
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: muster-namespaces-observe
rules:
  - apiGroups:
      - ""
    resources:
      - namespaces
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - ""
    resources:
      - namespaces
    verbs:
      - get
    resourceNames:
      - kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: muster-namespaces-observe
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: muster-namespaces-observe
subjects:
  - kind: ServiceAccount
    name: muster-kube-bridge
    namespace: muster-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: muster-namespaces-manage
rules:
  - apiGroups:
      - ""
    resources:
      - namespaces
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - ""
    resources:
      - namespaces
    verbs:
      - get
    resourceNames:
      - kube-system
  - apiGroups:
      - ""
    resources:
      - events
    verbs:
      - create
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: muster-namespaces-manage
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: muster-namespaces-manage
subjects: []
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: muster-maistra-observe
rules:
  - apiGroups:
      - maistra.io
    resources:
      - servicemeshcontrolplanes
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - maistra.io
    resources:
      - servicemeshmembers
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - maistra.io
    resources:
      - servicemeshmemberrolls
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - ""
    resources:
      - namespaces
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - rbac.authorization.k8s.io
    resources:
      - rolebindings
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - networking.k8s.io
    resources:
      - networkpolicies
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - apiextensions.k8s.io
    resources:
      - customresourcedefinitions
    verbs:
      - get
    resourceNames:
      - servicemeshcontrolplanes.maistra.io
      - servicemeshmembers.maistra.io
      - servicemeshmemberrolls.maistra.io
  - apiGroups:
      - ""
    resources:
      - namespaces
    verbs:
      - get
    resourceNames:
      - kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: muster-maistra-observe
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: muster-maistra-observe
subjects:
  - kind: ServiceAccount
    name: muster-kube-bridge
    namespace: muster-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: muster-maistra-manage
rules:
  - apiGroups:
      - maistra.io
    resources:
      - servicemeshcontrolplanes
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - maistra.io
    resources:
      - servicemeshmembers
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - maistra.io
    resources:
      - servicemeshmemberrolls
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - ""
    resources:
      - namespaces
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - rbac.authorization.k8s.io
    resources:
      - rolebindings
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - networking.k8s.io
    resources:
      - networkpolicies
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - apiextensions.k8s.io
    resources:
      - customresourcedefinitions
    verbs:
      - get
    resourceNames:
      - servicemeshcontrolplanes.maistra.io
      - servicemeshmembers.maistra.io
      - servicemeshmemberrolls.maistra.io
  - apiGroups:
      - ""
    resources:
      - namespaces
    verbs:
      - get
    resourceNames:
      - kube-system
  - apiGroups:
      - maistra.io
    resources:
      - servicemeshmembers
    verbs:
      - create
      - patch
      - delete
  - apiGroups:
      - maistra.io
    resources:
      - servicemeshmemberrolls
    verbs:
      - create
      - patch
      - update
      - delete
  - apiGroups:
      - maistra.io
    resources:
      - servicemeshmembers/status
    verbs:
      - update
  - apiGroups:
      - maistra.io
    resources:
      - servicemeshmemberrolls/status
    verbs:
      - update
  - apiGroups:
      - ""
    resources:
      - namespaces
    verbs:
      - patch
  - apiGroups:
      - rbac.authorization.k8s.io
    resources:
      - rolebindings
    verbs:
      - create
      - update
      - delete
  - apiGroups:
      - networking.k8s.io
    resources:
      - networkpolicies
    verbs:
      - create
      - update
      - delete
  - apiGroups:
      - ""
    resources:
      - events
    verbs:
      - create
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: muster-maistra-manage
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: muster-maistra-manage
subjects: []
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: muster-admission-observe
rules:
  - apiGroups:
      - ""
    resources:
      - namespaces
    verbs:
      - get
    resourceNames:
      - kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: muster-admission-observe
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: muster-admission-observe
subjects:
  - kind: ServiceAccount
    name: muster-kube-bridge
    namespace: muster-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: muster-admission-manage
rules:
  - apiGroups:
      - ""
    resources:
      - namespaces
    verbs:
      - get
    resourceNames:
      - kube-system
  - apiGroups:
      - authorization.k8s.io
    resources:
      - subjectaccessreviews
    verbs:
      - create
  - apiGroups:
      - ""
    resources:
      - events
    verbs:
      - create
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: muster-admission-manage
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: muster-admission-manage
subjects: []
