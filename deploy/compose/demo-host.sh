#!/bin/bash
# A small host: three HTTP servers and their agent. With a server's name, it restarts that one, as systemctl would.
set -euo pipefail
declare -A flags=(
  [web-1]='--port 8081'
  [web-2]='--port 8082 --flaky'
  [api-1]='--port 8083 --crash-after 20000'
)

restart() {
  if [[ -f /tmp/$1.pid ]]; then kill -KILL "$(<"/tmp/$1.pid")" 2>/dev/null || true; fi
  node /opt/muster/dist/demo-server.js --host 0.0.0.0 ${flags[$1]} >/dev/null &
  echo $! >"/tmp/$1.pid"
  echo "started $1 as process $!"
}

if (($# > 0)); then
  restart "$1"
else
  for server in "${!flags[@]}"; do restart "$server"; done
  exec muster agent --config /compose/agent.yaml --data-dir /var/lib/muster
fi
