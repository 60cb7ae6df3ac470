import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { apiCalls, kinds, SetCheck, Workload } from '@muster/contracts';
import { hasCode } from '@muster/contracts/core';
import { CONSUL_PREFIX, POD_CHECK, podAnnotationsOf } from '@muster/domain/model';
import { Bus, call } from '@muster/platform/nats';
import { applyResource, deleteResource } from '@muster/platform/store';
import { metricIn, tempDir, testContext } from '@muster/testing';
import { reservePort, startConsul } from '@muster/testing/lab';
import { vi } from 'vitest';
import { startFleet } from '../support/fleet.ts';

const TOKEN = '3f6c1d52-7b0e-4a39-9c85-2d4e6f8a0b1c';
const KUBE = 'kube/east';

export const consulAnnotations = (values) =>
  Object.fromEntries(Object.entries(values).map(([key, value]) => [CONSUL_PREFIX + key, value]));

/** A pod's workload as the Kubernetes bridge makes it. Nothing is ever sent to its address. */
export function podWorkload(name, service, { namespace = 'default', annotations = {}, spec = {}, ...facts } = {}) {
  const pod = { name, uid: `uid-${name}`, service, node: 'n1', hostIp: '127.0.0.1', mainPort: 'http' };
  const noted = podAnnotationsOf({ ...pod, consul: 'managed', isInjected: true, ...facts });
  return Workload.create({
    metadata: { namespace, name: `${name}.${service}`, annotations: { ...consulAnnotations(annotations), ...noted } },
    spec: { service, address: '198.51.100.7', ports: { admin: 9000, http: 8080 }, reporting: 'required', ...spec },
    status: { source: { apiVersion: 'v1', kind: 'Pod', namespace, name, cluster: 'east' } },
  });
}

export const vmWorkload = (name, service, { namespace = 'default', annotations = {}, ...spec } = {}) =>
  Workload.create({
    metadata: { namespace, name, annotations: consulAnnotations(annotations) },
    spec: { service, address: '198.51.100.10', ports: { http: 8080 }, ...spec },
  });

/** A real Consul that demands a token, and on its TLS port a client certificate. */
async function startGuardedConsul(scope) {
  const [folder, https] = [tempDir(), await reservePort()];
  const [cert, key] = [join(folder, 'cert.pem'), join(folder, 'key.pem')];
  const request = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=lab -addext subjectAltName=DNS:consul.test,IP:127.0.0.1';
  execFileSync('openssl', [...request.split(' '), '-out', cert, '-keyout', key], { stdio: 'pipe' });
  const config = { ca_file: cert, cert_file: cert, key_file: key, verify_incoming_https: true, ports: { https } };
  const env = {
    ...{ CONSUL_HTTP_ADDR: `https://127.0.0.1:${https}`, CONSUL_HTTP_TOKEN: TOKEN },
    ...{ CONSUL_CACERT: cert, CONSUL_CLIENT_CERT: cert, CONSUL_CLIENT_KEY: key },
  };
  return { consul: await startConsul(scope, { token: TOKEN, config }), tls: { https, cert, env } };
}

/** Consul and a fleet with credentials, with the means to write to the one and read the other. */
export async function startLab() {
  const context = testContext('kube-bridge');
  const [{ consul, tls }, fleet] = await Promise.all([
    startGuardedConsul(context.scope),
    startFleet({ services: ['registration', 'health-aggregation', 'membership', 'gateway'], secured: true }),
  ]);
  const credentials = fleet.secrets.credentialsOf('kube-bridge');
  const bus = Bus.forService(context, { natsUrl: fleet.nats.url, credentials });
  const bridges = [];
  /** The workloads that were put and not removed, by their keys. */
  const present = new Map();
  const optionsOf = ({ status }) => (status.source ? { manager: KUBE } : {});
  // The fleet takes a moment to lead again after its store is lost.
  const persist = (request) => vi.waitFor(request, { timeout: 30_000 });

  const setCheck = ({ metadata }, status) => {
    const result = { name: POD_CHECK, status, message: status };
    const request = { namespace: metadata.namespace, workload: metadata.name, result, added: { manager: KUBE } };
    return persist(() => call(bus, apiCalls.setCheck, SetCheck.create(request)));
  };
  const entries = async (service) =>
    (await consul.call('GET', `health/service/${service}`)).sort((a, b) => a.Service.ID.localeCompare(b.Service.ID));

  async function remove(workload) {
    await deleteResource(bus, kinds.Workload, workload.metadata, optionsOf(workload));
    present.delete(kinds.Workload.keyOf(workload));
  }

  return {
    consul,
    tls,
    fleet,
    remove,
    bus,
    setCheck,
    entries,
    async put(workload, status = workload.status.source && 'passing') {
      await persist(() => applyResource(bus, kinds.Workload, workload, optionsOf(workload)));
      present.set(kinds.Workload.keyOf(workload), workload);
      if (status) await setCheck(workload, status);
      return workload;
    },
    /** Undoes what a group of tests has done. */
    async clear() {
      await Promise.all(bridges.splice(0).map((bridge) => bridge.stop()));
      for (const workload of [...present.values()])
        await remove(workload).catch((error) => (hasCode(error, 'not-found') ? undefined : Promise.reject(error)));
      present.clear();
      for (const id of Object.keys(await consul.call('GET', 'agent/services')))
        await consul.call('PUT', `agent/service/deregister/${id}`);
      for (const { Node } of await consul.call('GET', 'catalog/nodes'))
        if (Node !== 'lab') await consul.call('PUT', 'catalog/deregister', { Node });
    },
    /** The status of each instance, by its id. */
    statuses: async (service) =>
      Object.fromEntries(
        (await entries(service)).map(({ Service, Checks }) => [
          Service.ID,
          Checks.flatMap(({ ServiceID, Status }) => (ServiceID === '' ? [] : [Status])).join(),
        ]),
      ),
    nodes: async () => (await consul.call('GET', 'catalog/nodes')).map(({ Node }) => Node),
    async startBridge({ env, ...more } = {}) {
      const bridge = await fleet.startService('consul-bridge', {
        env: {
          ...withoutConsulVariables(),
          ...{ MUSTER_CLUSTER: 'east', MUSTER_AUDIT_INTERVAL: '100ms', MUSTER_AGENT_PORT: String(consul.port) },
          ...{ CONSUL_HTTP_ADDR: consul.url, CONSUL_HTTP_TOKEN: TOKEN, ...env },
        },
        ...more,
      });
      bridges.push(bridge);
      return bridge;
    },
  };
}

/** The developer's own Consul takes no part in a test. */
const withoutConsulVariables = () =>
  Object.fromEntries(Object.keys(process.env).flatMap((name) => (name.startsWith('CONSUL_') ? [[name, '']] : [])));

const metricsOf = async (bridge) => (await fetch(`${bridge.url}/metrics`)).text();

export const metricOf = async (bridge, name) => metricIn(await metricsOf(bridge), `muster_${name}`);

/** Waits until a queue has made further passes, after which whatever the bridge was going to do is done. */
export async function passes(bridge, queue = 'consul-audit', count = 3) {
  const read = async () =>
    Number(new RegExp(`queue="${queue}",outcome="done"} (\\d+)`).exec(await metricsOf(bridge))?.[1] ?? 0);
  const first = await read();
  await vi.waitUntil(async () => (await read()) >= first + count, { timeout: 60_000, interval: 50 });
}

/** Why the bridge has said that a workload is not current. */
export const problemsOf = (bridge, workload) =>
  bridge.process
    .logs()
    .filter((record) => record.workload === workload.metadata.name)
    .map(({ reason }) => reason)
    .join('\n');
