#!/bin/sh
# Prints a service's instances, then each change, as server-sent events:  sh curl.sh web
exec curl --no-buffer --silent --show-error --fail-with-body --get \
  ${MUSTER_CA:+--cacert "$MUSTER_CA"} ${MUSTER_TOKEN:+--oauth2-bearer "$MUSTER_TOKEN"} \
  --data-urlencode "service=$1" "${MUSTER_URL:-http://127.0.0.1:7400}/v1/events"
