#!/bin/sh
# Patches a fleet host by host, with no failed request. It stops at the first host that fails, which stays drained.
#
#   examples/patch-fleet.sh COMMAND...    runs COMMAND HOST for each host
set -eu

for agent in $(muster get agents -o name); do
  host=${agent#*/}
  workloads=$(muster get workloads --agent "$host" -o name)
  [ -n "$workloads" ] || continue

  muster maintenance start --agent "$host" --min-available 50% --wait --deadline 1m --for 24h --reason patching
  "$@" "$host"

  # A result from before the patch proves nothing, so have the checks run until they pass.
  for workload in $workloads; do
    tries=0
    until muster check run "$workload" >/dev/null; do
      [ $((tries += 1)) -lt 300 ] || exit 1
      sleep 1
    done
  done
  muster maintenance end --agent "$host"
  muster wait --agent "$host" --for state=healthy,degraded
done
