import { writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { describeExit, spawnTethered } from '@muster/platform/process';
import { followOutput, onCleanup, RouterClient, tempDir } from '@muster/testing';
import { programPath, reservePorts } from '@muster/testing/lab';
import { expect } from 'vitest';

/**
 * An HAProxy in front of two routers, with a client that asks it for a Route's host. It sends traffic to the old one
 * until it is moved, and asks for the readiness of Muster's as an OpenShift cluster's load balancer does.
 */
export async function startLoadBalancer({ old, muster, stats }) {
  const [[port, adminPort], file] = [await reservePorts(2), join(tempDir(), 'haproxy.cfg')];
  writeFileSync(
    file,
    `global
  stats socket 127.0.0.1:${adminPort} level admin
  nbthread 1
  maxconn 100
defaults
  mode http
  retries 0
  option http-server-close
  timeout connect 1m
  timeout client 1m
  timeout server 1m
  timeout check 1m
frontend routes
  bind 127.0.0.1:${port}
  use_backend muster if { nbsrv(muster) gt 0 }
  default_backend old
backend old
  server router 127.0.0.1:${old}
backend muster
  option httpchk GET /healthz/ready
  http-request replace-header Host ^(.+)-(.+)\\.apps\\.example\\.test$ \\1.\\2.muster
  server router 127.0.0.1:${muster} check port ${stats} inter 50ms disabled
`,
  );
  const lines = [];
  const child = spawnTethered(programPath('haproxy'), ['-db', '-f', file], { onLine: (line) => lines.push(line) });
  followOutput('the load balancer', lines, child.exited.then(describeExit));
  onCleanup(() => child.stop(0).then(() => undefined));

  const command = (line) => text(connect(adminPort, '127.0.0.1').end(`${line}\n`));
  return Object.assign(new RouteClient(port), {
    async moveTo(router) {
      await command(`${router === 'muster' ? 'enable' : 'disable'} server muster/router`);
      if (router === 'muster') await expect.poll(() => command('show stat muster 4 -1')).toContain('L7OK');
    },
  });
}

class RouteClient extends RouterClient {
  request(service, options = {}) {
    return super.request(service, { headers: { host: `${service}-default.apps.example.test` }, ...options });
  }
}
