import { X509Certificate } from 'node:crypto';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { startHttpServer, startNats, tempDir, testContext } from '@muster/testing';
import { isInstalled, reservePorts, startCluster, startConsul } from '@muster/testing/lab';
import { beforeAll, describe, expect, it } from 'vitest';
import { CHART, helm, runPod } from './support/chart.ts';
import { alerts, dashboardQueries, metricsIn } from './support/monitoring.ts';
import { muster, spawnMuster } from './support/muster.ts';
import { manifest } from './support/scenarios.ts';

const NAMESPACE = 'muster-system';
const decode = (base64) => Buffer.from(base64, 'base64').toString();

describe.runIf(['helm', 'kubernetes', 'consul', 'haproxy'].every(isInstalled))('the installed chart', () => {
  let cluster, folder, nats, values, pods;
  const kubectl = (line, input) => cluster.kubectl(['-n', NAMESPACE, ...line.split(' ')], { input });
  const list = async (kind) => JSON.parse(await kubectl(`get ${kind} -o json`)).items;
  const read = (file) => readFileSync(join(folder, file), 'utf8');
  function install() {
    const target = ['-n', NAMESPACE, '--kubeconfig', cluster.kubeconfig(), '--qps=1000', '--burst-limit=1000'];
    return helm(['upgrade', '--install', 'muster', CHART, ...target], values);
  }

  async function createSecrets(names) {
    const filesIn = (part) => readdirSync(join(folder, part)).map((file) => [file, read(`${part}/${file}`)]);
    const items = names.map((name) => ({
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { name: `muster-${name}` },
      stringData: Object.fromEntries(filesIn(/-bridge$|^prober$/.test(name) ? `${name}.local` : name)),
    }));
    await kubectl('create -f -', JSON.stringify({ apiVersion: 'v1', kind: 'List', items }));
  }

  /** What a pod with the bridge's service account would be given. */
  async function bridgeKubeconfig() {
    const config = JSON.parse(readFileSync(cluster.kubeconfig(), 'utf8'));
    config.users[0].user.token = (await kubectl('create token muster-kube-bridge')).trim();
    const file = join(tempDir(), 'kubeconfig');
    writeFileSync(file, JSON.stringify(config));
    return file;
  }

  beforeAll(async () => {
    const { scope } = testContext();
    folder = join(tempDir(), 'secrets');
    let consul;
    [cluster, consul] = await Promise.all([startCluster(scope), startConsul(scope), muster(['init', folder])]);
    nats = await startNats(join(folder, 'nats/nats.conf'));
    const [tcpPort, httpPort] = await reservePorts(2);
    values = {
      nats: { url: nats.url },
      defaults: { tolerations: [{ operator: 'Exists' }], nodeSelector: { pool: 'ops' }, podLabels: { team: 'ops' } },
      services: {
        'consul-bridge': { enabled: true, env: [{ name: 'CONSUL_HTTP_ADDR', value: consul.url }] },
        router: { enabled: true, tcp: [`${tcpPort}=default/db`], args: [`--http-port=${httpPort}`] },
        dns: { enabled: true, args: ['--dns-port=0'], service: { type: 'LoadBalancer' } },
        'consul-api': { enabled: true },
        xds: { enabled: true, args: ['--xds-port=0'] },
      },
      kubernetes: { crds: true, admission: { enabled: true } },
      monitoring: { dashboard: true },
    };
    await kubectl(`create namespace ${NAMESPACE}`);
    await kubectl(`label namespace ${NAMESPACE} pod-security.kubernetes.io/enforce=restricted`);
    await install();

    const deployments = await list('deployments');
    const names = deployments.map(({ spec }) => spec.template.spec.containers[0].name);
    await createSecrets(names);
    const [secrets, kubeconfig] = await Promise.all([list('secrets'), bridgeKubeconfig()]);
    const bridgeFlags = [`--kubeconfig=${kubeconfig}`, '--admission-host=127.0.0.1', '--admission-port=0'];
    const started = deployments.map(async (deployment, index) => {
      const flags = names[index] === 'kube-bridge' ? bridgeFlags : [];
      return [names[index], await runPod(deployment, secrets, { flags, ca: read('ca.crt') })];
    });
    pods = Object.fromEntries(await Promise.all(started));
  }, 180_000);

  it('runs every service, and each passes its probes', async () => {
    const offered = (await muster(['serve', '--help'])).stdout.split('Services:')[1].split('\n\n')[0];
    expect(Object.keys(pods).toSorted()).toEqual(offered.match(/(?<=^ {2})\S+/gm).toSorted());
    for (const [name, { container, request }] of Object.entries(pods)) {
      expect(container.args).toContain(`--port=${container.ports[0].containerPort}`);
      for (const { httpGet } of [container.readinessProbe, container.livenessProbe, container.startupProbe]) {
        await expect.poll(() => request(httpGet), { message: name }).toMatchObject({ status: 200 });
      }
    }
  });

  it('has pods that the restricted security profile admits', async () => {
    const items = (await list('deployments')).map(({ metadata, spec: { template } }) => ({
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { ...template.metadata, name: metadata.name },
      spec: template.spec,
    }));
    const created = await kubectl(
      'create --dry-run=server -f -',
      JSON.stringify({ apiVersion: 'v1', kind: 'List', items }),
    );
    expect(created.match(/ created/g)).toHaveLength(items.length);
  });

  it("serves the API by its Service's name, to a token only", async () => {
    const host = `muster-gateway.${NAMESPACE}.svc:7400`;
    const status = async (headers) =>
      (await pods.gateway.request({ scheme: 'https', path: '/v1/health' }, { host, ...headers })).status;
    await expect.poll(() => status({ authorization: `Bearer ${read('admin/token').trim()}` })).toBe(200);
    expect(await status({})).toBe(401);
  });

  it('has every metric that the alerts and the dashboard name', async () => {
    // The notifier counts requests only once it has somewhere to send them.
    const receiver = await startHttpServer();
    await kubectl('create -f -', JSON.stringify(manifest('Webhook', 'ops', { url: receiver.url, events: {} })));
    await kubectl('create -f -', JSON.stringify(manifest('ServicePolicy', 'web', { objective: '99.9%' })));
    const config = join(tempDir(), 'agent.json');
    const workloads = [{ name: 'web-1', service: 'web', address: '127.0.0.1' }];
    writeFileSync(config, JSON.stringify({ nats: { url: nats.url }, workloads }));
    const agent = await spawnMuster(['agent', '--config', config, '--port=0']).listening();

    const scrape = async ({ annotations, request }) =>
      (await request({ scheme: annotations['prometheus.io/scheme'], path: '/metrics' })).body;
    const named = new Set([...alerts.map(({ expr }) => expr), ...dashboardQueries].flatMap(metricsIn));
    async function missing() {
      const pages = [...Object.values(pods).map(scrape), fetch(`${agent}/metrics`).then((page) => page.text())];
      const all = (await Promise.all(pages)).join('\n');
      return [...named].filter((name) => !all.includes(`# TYPE ${name} `));
    }
    expect([...named]).toEqual(expect.arrayContaining(['muster_leader', 'process_resident_memory_bytes']));
    await expect.poll(missing, { interval: 500 }).toEqual([]);
  });

  it("points the webhook at the bridge's Service, with a certificate that an upgrade keeps", async () => {
    const get = async (what) => JSON.parse(await kubectl(`get ${what} -o json`));
    const { data } = await get('secret muster-admission');
    await install();
    expect((await get('secret muster-admission')).data).toEqual(data);

    const { service, caBundle } = (await get('validatingwebhookconfiguration muster')).webhooks[0].clientConfig;
    const certificate = new X509Certificate(decode(data['tls.crt']));
    expect(certificate.verify(new X509Certificate(decode(caBundle)).publicKey)).toBe(true);
    expect(certificate.checkHost(`${service.name}.${service.namespace}.svc`)).toBeDefined();
    expect((await get(`service ${service.name}`)).spec).toMatchObject({
      publishNotReadyAddresses: true,
      ports: [{ port: service.port, targetPort: 7443 }],
    });
  });
});
