#!/bin/bash
# Declares the demo's groups and policy, and gives its agent a join token. Only once, so that your edits stay.
set -euo pipefail
if [[ -s /demo/token ]]; then
  echo 'The demo is set up.'
  exit
fi
MUSTER_TOKEN=$(</etc/muster/token)
export MUSTER_TOKEN
muster apply -f /compose/demo.yaml
umask 077
muster token create --role agent -n default --ttl 24h --description "the demo's agent" >/demo/token
