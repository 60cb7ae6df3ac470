# Drains db-1 until this resource is deleted.
apiVersion: muster.dev/v1
kind: Maintenance
metadata:
  name: db-1-disk
spec:
  workloads: [db-1]
  reason: Replacing a disk
