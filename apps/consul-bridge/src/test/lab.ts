import { applyResource, Bus, call, deleteResource } from '@muster/bus';
import { apiCalls, kinds, SetCheck, Workload } from '@muster/contracts';
import { isInstalled, startConsul } from '@muster/lab';
import { CONSUL_PREFIX, POD_CHECK, podAnnotationsOf } from '@muster/model';
import { metricIn, startFleet, testContext } from '@muster/testing';
import { describe, vi } from 'vitest';

export const describeWithConsul = describe.runIf(isInstalled('consul'));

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

/** A real Consul and a fleet, with the means to write to the one and read the other. */
export async function startLab({ consul: consulOptions, services = [] } = {}) {
  const context = testContext();
  const [consul, fleet] = await Promise.all([
    startConsul(context.lifetime, consulOptions),
    startFleet({ services: ['registration', 'health-aggregation', 'membership', ...services] }),
  ]);
  const bus = Bus.forService(context, { natsUrl: fleet.nats.url });
  const optionsOf = ({ status }) => (status.source ? { manager: KUBE } : {});
  // The fleet takes a moment to lead again after its store is lost.
  const persist = (request) => vi.waitFor(request, { timeout: 30_000 });

  const setCheck = ({ metadata }, status) => {
    const result = { name: POD_CHECK, status, message: status };
    const request = { namespace: metadata.namespace, workload: metadata.name, result, added: { writer: KUBE } };
    return persist(() => call(bus, apiCalls.setCheck, SetCheck.create(request)));
  };
  const entries = async (service) =>
    (await consul.call('GET', `health/service/${service}`)).sort((a, b) => a.Service.ID.localeCompare(b.Service.ID));

  return {
    consul,
    fleet,
    bus,
    setCheck,
    entries,
    async put(workload, status = workload.status.source && 'passing') {
      await persist(() => applyResource(bus, kinds.Workload, workload, optionsOf(workload)));
      if (status) await setCheck(workload, status);
      return workload;
    },
    remove: (workload) => deleteResource(bus, kinds.Workload, workload.metadata, optionsOf(workload)),
    /** The status of each instance, by its id. */
    statuses: async (service) =>
      Object.fromEntries(
        (await entries(service)).map(({ Service, Checks }) => [
          Service.ID,
          Checks.flatMap(({ ServiceID, Status }) => (ServiceID === '' ? [] : [Status])).join(),
        ]),
      ),
    nodes: async () => (await consul.call('GET', 'catalog/nodes')).map(({ Node }) => Node),
    startBridge: ({ env, ...more } = {}) =>
      fleet.startService('consul-bridge', {
        env: {
          ...withoutConsulVariables(),
          ...{ MUSTER_CLUSTER: 'east', MUSTER_AUDIT_INTERVAL: '200ms', MUSTER_AGENT_PORT: String(consul.port) },
          ...{ CONSUL_HTTP_ADDR: consul.url, ...env },
        },
        ...more,
      }),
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
  await vi.waitUntil(async () => (await read()) >= first + count, { timeout: 60_000 });
}

/** Why the bridge has said that a workload is not current. */
export const problemsOf = (bridge, workload) =>
  bridge.process
    .logs()
    .filter((record) => record.workload === workload.metadata.name)
    .map(({ reason }) => reason)
    .join('\n');
