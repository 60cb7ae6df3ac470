import { apiCalls, clientName, kinds, SetCheck, Workload } from '@muster/contracts';
import { CONSUL_PREFIX, POD_CHECK, podAnnotationsOf } from '@muster/domain/model';
import { lead } from '@muster/platform/election';
import { Bus, call } from '@muster/platform/nats';
import { applyResource, deleteResource, Store } from '@muster/platform/store';
import { fakeClock, metricIn, testContext } from '@muster/testing';
import { isInstalled, startConsul } from '@muster/testing/lab';
import { beforeAll, beforeEach, describe, expect, vi } from 'vitest';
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

export const describeWithConsul = describe.runIf(isInstalled('consul'));

/** Gives each test of a suite a fleet of its own. Consul is slow to start, so they share one, which is emptied. */
export function useLab({ consulConfig = async () => ({}), ...fleetOptions } = {}) {
  const lab = {};
  let consul;
  beforeAll(async () => {
    consul = await startConsul(testContext().scope, { token: TOKEN, config: await consulConfig() });
  });
  beforeEach(async () => {
    Object.assign(lab, await startLab(consul, fleetOptions));
    await expect.poll(() => empty(consul)).toEqual({ consul: [] });
  });
  return lab;
}

/** Returns the services that are left. */
async function empty(consul) {
  for (const id of Object.keys(await consul.call('GET', 'agent/services')))
    await consul.call('PUT', `agent/service/deregister/${id}`);
  for (const { Node } of await consul.call('GET', 'catalog/nodes'))
    if (Node !== 'lab') await consul.call('PUT', 'catalog/deregister', { Node });
  return consul.call('GET', 'catalog/services');
}

/** A fleet, with the means to write to it and to read Consul. */
async function startLab(consul, { secured = false, services = [], hasKubeBridge = false }) {
  const fleet = await startFleet({
    services: ['registration', 'health-aggregation', 'membership', ...services],
    clock: fakeClock({ isTicking: true }),
    secured,
  });
  const busOf = (service, cluster?) => {
    const credentials = fleet.secrets?.credentialsOf(clientName(service, cluster));
    return Bus.forService(testContext(service, fleet.clock), { natsUrl: fleet.nats.url, credentials, cluster });
  };
  const bus = busOf('gateway');
  await bus.whenConnected(bus.scope.signal);
  // Pods turn unknown unless someone holds their bridge's lease.
  if (!hasKubeBridge) lead(new Store(busOf('kube-bridge', 'east')), () => undefined, { electionKey: 'east' });
  const optionsOf = ({ status }) => (status.source ? { manager: KUBE } : {});
  // The fleet takes a moment to lead again after its store is lost.
  const persist = (request) => vi.waitFor(request, { timeout: 30_000 });

  const setCheck = ({ metadata }, status) => {
    const result = { name: POD_CHECK, status, message: status };
    const request = {
      namespace: metadata.namespace,
      workload: metadata.name,
      result,
      added: { manager: KUBE, role: 'readiness' },
    };
    return persist(() => call(bus, apiCalls.setCheck, SetCheck.create(request)));
  };
  const entries = async (service) =>
    (await consul.call('GET', `health/service/${service}`)).sort((a, b) => a.Service.ID.localeCompare(b.Service.ID));

  return {
    consul,
    fleet,
    remove: (workload) => deleteResource(bus, kinds.Workload, workload.metadata, optionsOf(workload)),
    bus,
    setCheck,
    entries,
    async put(workload, status = workload.status.source && 'passing') {
      await persist(() => applyResource(bus, kinds.Workload, workload, optionsOf(workload)));
      if (status) await setCheck(workload, status);
      return workload;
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
    /** It does not share the fleet's clock, and no load makes a call time out. */
    startBridge: ({ env, clock, ...more } = {}) =>
      fleet.startService('consul-bridge', {
        env: {
          ...{ MUSTER_CLUSTER: 'east', MUSTER_AUDIT_INTERVAL: '100ms', MUSTER_CALL_TIMEOUT: '1m' },
          ...{ MUSTER_AGENT_PORT: String(consul.port), CONSUL_HTTP_ADDR: consul.url, CONSUL_HTTP_TOKEN: TOKEN, ...env },
        },
        clock,
        ...more,
      }),
  };
}

const metricsOf = async (bridge) => (await fetch(`${bridge.url}/metrics`)).text();

export const metricOf = async (bridge, name) => metricIn(await metricsOf(bridge), `muster_${name}`);

/** Waits until a queue has made further passes, after which whatever the bridge was going to do is done. */
export async function passes(bridge, queue = 'consul-audit', count = 3) {
  const read = async () =>
    Number(new RegExp(`queue="${queue}",outcome="done"} (\\d+)`).exec(await metricsOf(bridge))?.[1] ?? 0);
  const first = await read();
  await vi.waitUntil(async () => (await read()) >= first + count, { timeout: 60_000, interval: 25 });
}

/** Why the bridge has said that a workload is not current. */
export const problemsOf = (bridge, workload) =>
  bridge
    .logs()
    .filter((record) => record.workload === workload.metadata.name)
    .map(({ reason }) => reason)
    .join('\n');
