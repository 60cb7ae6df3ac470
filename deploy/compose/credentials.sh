#!/bin/bash
# Fills each volume under /volumes with the folder of that name from `muster init`, or upgrades what they hold.
# The whole is kept nowhere. Its arguments are passed on to the first `muster init`.
set -euo pipefail
cd /volumes
chown 1000:1000 /store*
cluster=${MUSTER_CLUSTER:-local}
folder=/tmp/secrets

put() { install -o 1000 -g 1000 -m 600 "$1" "$2.part" && sync "$2.part" && mv "$2.part" "$2"; }

hand_out() {
  for volume in *; do
    case $volume in
      # The demo's agent gets only the authority here, and its join token later.
      demo) ;;
      # A file for each cluster, so that an `up` with another name leaves a running bridge its own.
      *-bridge) put "$folder/$volume.$cluster/credentials.json" "$volume/$cluster.json" ;;
      prober) put "$folder/prober.local/credentials.json" prober/credentials.json ;;
      *) for file in "$folder/$volume"/*; do put "$file" "$volume/${file##*/}"; done ;;
    esac
    chown 1000:1000 "$volume"
  done
}

# The admin's volume gets ca.crt last of all, so a run that was cut short is done again. An upgrade may bring new volumes.
is_complete() { [[ -f admin/ca.crt ]]; }

# `up` takes this script from the checkout, but builds no image that it already has.
if [[ $(muster init --help) != *--upgrade* ]]; then
  echo 'The images are older than this checkout. To upgrade, run: docker compose up --wait --build'
  is_complete
  for volume in *-bridge; do put "$volume/credentials.json" "$volume/$cluster.json"; done
  exit
fi

if is_complete; then
  mkdir "$folder"
  cp -r admin nats "$folder"
  rm "$folder"/*/ca.crt
  muster init "$folder" --upgrade --clusters "$cluster" --locations local >/dev/null
  shopt -s nullglob
  hand_out
  rm -f -- *-bridge/credentials.json
  echo 'The credentials are in place.'
  exit
fi

rm -f -- */ca.crt *-bridge/*.json
muster init "$folder" --hosts nats,gateway --nats-folder /etc/muster --clusters "$cluster" "$@" >/dev/null
# For the health check of NATS's container.
echo 'http: "127.0.0.1:8222"' >>"$folder/nats/nats.conf"
hand_out
sync -f .
for volume in *; do [[ $volume == admin ]] || install -m 644 "$folder/ca.crt" "$volume"; done
install -m 644 "$folder/ca.crt" admin
echo 'Wrote new credentials. Restart any container that was running with older ones.'
