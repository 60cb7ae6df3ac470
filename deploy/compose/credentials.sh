#!/bin/bash
# Fills each volume under /volumes with the folder of that name from `muster init`. The whole is kept nowhere.
# Its arguments are passed on to that command.
set -euo pipefail
cd /volumes
chown 1000:1000 /store*

# Each volume gets ca.crt last, so a run that was cut short is done again.
is_complete() { for volume in *; do [[ -f $volume/ca.crt ]] || return 1; done; }
if is_complete; then
  echo 'The credentials are in place.'
  exit
fi
rm -f -- */ca.crt

muster init /tmp/new --hosts nats,gateway --nats-folder /etc/muster "$@" >/dev/null
# For the health check of NATS's container.
echo 'http: "127.0.0.1:8222"' >>/tmp/new/nats/nats.conf
rm -f /tmp/new/*/ca.crt
for volume in *; do
  # The demo's agent gets only the authority here, and its join token later.
  [[ $volume == demo ]] || install -o 1000 -g 1000 -m 600 -t "$volume" "/tmp/new/$volume"/*
  chown 1000:1000 "$volume"
done
sync -f .
for volume in *; do install -m 644 /tmp/new/ca.crt "$volume"; done
echo 'Wrote new credentials. Restart any container that was running with older ones.'
