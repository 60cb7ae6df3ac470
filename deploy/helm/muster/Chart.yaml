apiVersion: v2
name: muster
description: A health control plane for mixed fleets of VMs, pods and machines
type: application
version: 0.1.0
appVersion: 0.1.0
