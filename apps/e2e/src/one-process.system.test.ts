import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { connect } from 'node:tls';
import { startHttpServer, startNats, tempDir } from '@muster/testing';
import { isInstalled, reservePorts } from '@muster/testing/lab';
import { describe, expect, it } from 'vitest';
import { muster, spawnMuster } from './support/muster.ts';

async function init(folder, ...flags) {
  const { code, stdout, stderr } = await muster(['init', folder, ...flags]);
  expect([code, stderr]).toEqual([0, '']);
  return stdout;
}

/** `muster serve all`, with credentials and TLS from a new folder. */
async function startAll(...flags) {
  const folder = join(tempDir(), 'secrets');
  await init(folder, ...flags);
  const nats = await startNats(join(folder, 'nats/nats.conf'));
  const [gateway, consul, xds] = await reservePorts(3);
  const env = {
    MUSTER_NATS_URL: nats.url,
    MUSTER_URL: `https://127.0.0.1:${gateway}`,
    MUSTER_CA: join(folder, 'ca.crt'),
    MUSTER_TOKEN: readFileSync(join(folder, 'admin/token'), 'utf8').trim(),
  };
  const words = `--port ${gateway} --consul-port ${consul} --xds-port ${xds} --dns-port 0 --http-port 0 --allow 127.0.0.0/8`;
  const tls = ['--tls-cert', join(folder, 'gateway/tls.crt'), '--tls-key', join(folder, 'gateway/tls.key')];
  const all = spawnMuster(['serve', 'all', '--credentials', folder, ...tls, ...words.split(' ')], {
    env: { MUSTER_NATS_URL: nats.url, MUSTER_GRACEFUL_SHUTDOWN_DELAY: '0' },
  });
  const run = async (args, input?) => (await muster(args.split(' '), { env, input })).stdout;
  const doctor = async () => {
    const { items } = JSON.parse(await run(`doctor -o json --credentials ${folder}/admin/credentials.json`));
    const isOfInterest = ({ check, status }) => status !== 'ok' && (check !== 'router' || isInstalled('haproxy'));
    return items.filter(isOfInterest).map(({ check, status }) => `${check} ${status}`);
  };
  return { folder, nats, all, run, doctor, ports: [gateway, consul, xds], ca: readFileSync(env.MUSTER_CA) };
}

/** Whether a client that trusts `ca` takes the server for `servername`. */
async function passesFor(servername, port, ca) {
  const socket = connect({ host: '127.0.0.1', port, servername, ca, ALPNProtocols: ['h2', 'http/1.1'] });
  const passes = await once(socket, 'secureConnect').then(Boolean, () => false);
  socket.destroy();
  return passes;
}

it('runs the main job in one process, and takes renewed certificates without a restart', async () => {
  const { folder, nats, all, run, doctor, ports, ca } = await startAll('--days', '29');
  await expect.poll(doctor).toEqual(['certificates warning']);
  const web = await startHttpServer();
  const check = { name: 'up', tcpSocket: { port: web.port }, periodSeconds: 0.2, failureThreshold: 1 };
  const spec = { service: 'web', address: '127.0.0.1', probeFrom: {}, checks: [check] };
  await run(
    'apply -f -',
    JSON.stringify({ apiVersion: 'muster.dev/v1', kind: 'Workload', metadata: { name: 'web-1' }, spec }),
  );
  await expect.poll(() => run('get workloads')).toMatch(/web-1.*healthy/);

  const knowNewHost = () => Promise.all(ports.map((port) => passesFor('new.example.com', port, ca)));
  expect(await knowNewHost()).toEqual([false, false, false]);
  expect(await init(folder, '--renew', '--hosts', 'new.example.com')).toMatch(/Wrote .*nats.route\.crt/);
  await expect.poll(knowNewHost).toEqual([true, true, true]);
  expect(await passesFor('localhost', ports[0], ca)).toBe(true);
  expect(await doctor()).toEqual(['certificates warning']);
  process.kill(nats.pid, 'SIGHUP');
  await expect.poll(doctor).toEqual([]);

  await web.stop();
  await expect.poll(() => run('get workloads')).toMatch(/web-1.*unready/);
  expect(await all.stop()).toMatchObject({ code: 0 });
});

it('serves probes for a list without the gateway, and says what "all" leaves out', async () => {
  const env = { MUSTER_NATS_URL: (await startNats()).url };
  const some = spawnMuster(['serve', 'health-aggregation, registration,', '--port', '0'], { env });
  const url = await some.listening();
  await expect.poll(async () => (await fetch(`${url}/healthz/ready`)).status).toBe(200);
  const metrics = await (await fetch(`${url}/metrics`)).text();
  expect(new Set(metrics.match(/(?<=^muster_leader\{component=")[^"]+/gm))).toEqual(
    new Set(['registration', 'health-aggregation']),
  );

  const free = ['port', 'consul-port', 'xds-port', 'dns-port'].flatMap((flag) => [`--${flag}`, '0']);
  const all = spawnMuster(['serve', 'all', ...free, '--haproxy', join(tempDir(), 'none')], { env });
  for (const line of [/--allow.*without prober/, /--credentials.*without auth/, /no HAProxy.*without router/])
    await all.waitForLine(line);
});

it.each([
  { args: 'gateway,registation', want: /no service "registation"; name any of all, registration/ },
  { args: 'all --host 0.0.0.0', want: /refusing to listen on "0.0.0.0" without credentials/ },
  { args: 'all --credentials package.json', want: /--credentials: package.json is no folder/ },
  { args: 'all --credentials docs', want: /cannot use docs.registration.credentials\.json/ },
  { args: 'kube-bridge, --credentials docs', want: /kube-bridge needs --cluster/ },
  { args: 'membership,prober --port 0 --nats-url nats://127.0.0.1:1', want: /give --allow/ },
])('refuses "muster serve $args"', async ({ args, want }) => {
  expect(await muster(['serve', ...args.split(' ')])).toMatchObject({ code: 2, stderr: expect.stringMatching(want) });
});

it("adds a server to a cluster's routes and certificates, and changes no key", async () => {
  const folder = join(tempDir(), 'secrets');
  await init(folder, '--nats-cluster', 'a.example,b.example,c.example');
  const read = (name) => readFileSync(join(folder, name), 'utf8');
  const kept = () => ['ca.crt', 'nats/route.key', 'nats/route-ca.crt', 'dns/credentials.json'].map(read);
  const before = kept();
  for (let times = 0; times < 2; times++) await init(folder, '--renew', '--nats-cluster', 'd.example');
  expect(read('nats/nats.conf').match(/(?<=@)\w(?=\.example:6222)/g)).toEqual(['a', 'b', 'c', 'd']);
  for (const host of ['a.example', 'd.example'])
    execFileSync('openssl', `verify -CAfile route-ca.crt -verify_hostname ${host} route.crt`.split(' '), {
      cwd: join(folder, 'nats'),
    });
  expect(kept()).toEqual(before);

  const certificate = read('nats/tls.crt');
  rmSync(join(folder, 'admin/routes-authority.pem'));
  expect((await muster(['init', folder, '--renew'])).stderr).toMatch(/routes certificate is neither in.*a new folder/);
  expect(read('nats/tls.crt')).toBe(certificate);
});

describe("an authority of the user's own", () => {
  function makeAuthority() {
    const cwd = tempDir();
    const request = (name, more) =>
      execFileSync(
        'openssl',
        `req -x509 -nodes -utf8 -subj /O=Société/CN=${name} -out ${name}.crt -keyout ${name}.key ${more}`.split(' '),
        { cwd, stdio: 'pipe' },
      );
    request('root', '-days 900 -newkey ec -pkeyopt ec_paramgen_curve:P-384');
    request('signer', '-days 400 -newkey rsa:2048 -CA root.crt -CAkey root.key');
    request('leaf', '-newkey rsa:2048 -addext basicConstraints=CA:FALSE');
    const at = (name) => join(cwd, name);
    const chain = ['root.crt', 'signer.crt'].map((name) => readFileSync(at(name), 'utf8')).join('');
    writeFileSync(at('chain.crt'), `\uFEFF${chain.replaceAll('\n', '\r\n')}`);
    return { at, flags: (certificate, key) => ['--ca-cert', at(certificate), '--ca-key', at(key)] };
  }

  it('signs what clients see, renews it, and leaves no key behind', async () => {
    const { at, flags } = makeAuthority();
    const { folder, doctor, ports } = await startAll(...flags('chain.crt', 'signer.key'));
    await expect.poll(doctor).toEqual([]);
    expect(readdirSync(join(folder, 'admin'))).toEqual(['credentials.json', 'routes-authority.pem', 'token']);
    expect((await muster(['init', folder, '--renew'])).stderr).toContain('give it as --ca-cert and --ca-key');
    await init(folder, '--renew', '--hosts', 'new.example.com', ...flags('chain.crt', 'signer.key'));
    await expect.poll(() => passesFor('new.example.com', ports[0], readFileSync(at('root.crt')))).toBe(true);
  });

  it('is refused, with the cure, if it cannot sign', async () => {
    const { flags } = makeAuthority();
    const refusal = async (...files) => (await muster(['init', join(tempDir(), 'new'), ...flags(...files)])).stderr;
    expect(await refusal('signer.crt', 'signer.key')).toContain('add their certificates to the file, up to the root');
    expect(await refusal('root.crt', 'signer.key')).toContain('give the two that belong together');
    expect(await refusal('leaf.crt', 'leaf.key')).toContain('give one with CA:TRUE');
    expect(await refusal('root.crt', 'root.crt')).toContain('its key in PEM, without a passphrase');
  });
});
