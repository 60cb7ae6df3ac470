import { kubeTime } from '@muster/platform/kube';
import { metricIn } from '@muster/testing';
import { expect } from 'vitest';
import { installDefinitions, typeOf } from './crds.ts';

const RBAC = 'rbac.authorization.k8s.io';
const GROUP = 'fence.example';
export const NODES = { apiVersion: 'v1', plural: 'nodes' };
export const endpointOf = (kind) => ({ apiVersion: `${GROUP}/v1`, plural: `${kind.toLowerCase()}s` });
export const TIMED_OUT = 'remediation.medik8s.io/nhc-timed-out';
export const ago = (seconds) => kubeTime(Date.now() - seconds * 1000);
export const conditionIn = (conditions, type) => conditions?.find((each) => each.type === type);

/** The kinds Reboot and Wipe with a template `any` each, and the extra role that the manual asks for. */
export async function installRemediators(kube) {
  const kinds = ['Reboot', 'RebootTemplate', 'Wipe', 'WipeTemplate'];
  const types = kinds.map((kind) => typeOf(GROUP, ['v1'], kind));
  await installDefinitions(kube, GROUP, types);
  await Promise.all(
    ['Reboot', 'Wipe'].map((kind) => createTemplate(kube, kind, { namespace: 'default', name: 'any' })),
  );
  const metadata = { name: 'muster-remediators' };
  const rules = [
    { apiGroups: [GROUP], resources: ['reboottemplates', 'wipetemplates'], verbs: ['get'] },
    {
      apiGroups: [GROUP],
      resources: ['reboots', 'wipes'],
      verbs: ['get', 'list', 'watch', 'create', 'patch', 'delete'],
    },
  ];
  await kube.api.create({ apiVersion: `${RBAC}/v1`, plural: 'clusterroles' }, { metadata, rules });
  await kube.api.create(
    { apiVersion: `${RBAC}/v1`, plural: 'clusterrolebindings' },
    {
      metadata,
      roleRef: { apiGroup: RBAC, kind: 'ClusterRole', ...metadata },
      subjects: [{ kind: 'User', name: 'manager' }],
    },
  );
}

export const templateRef = (kind, name) => ({ apiVersion: `${GROUP}/v1`, kind: `${kind}Template`, name });

export const createObject = (kube, kind, metadata, spec = {}) =>
  kube.api.create(endpointOf(kind), { apiVersion: `${GROUP}/v1`, kind, metadata, spec });

export const createTemplate = (kube, kind, metadata) =>
  createObject(kube, `${kind}Template`, metadata, { template: { spec: { force: true } } });

const ready = (status, secondsAgo) => ({
  conditions: [{ type: 'Ready', status, lastTransitionTime: ago(secondsAgo) }],
});

export const createNode = (kube, name, metadata = {}) =>
  kube.api.create(NODES, { metadata: { name, ...metadata }, status: ready('True', 3600) });

export const setReady = (kube, name, status, secondsAgo = 3600) =>
  kube.api.patch(NODES, { name }, { status: ready(status, secondsAgo) }, 'status');

export async function eventsAbout(kube, name, namespace = 'default') {
  const query = { fieldSelector: `involvedObject.name=${name}` };
  return (await kube.api.read(`/api/v1/namespaces/${namespace}/events`, { query })).items;
}

export const untilEvent = (kube, name, reason, text = '', poll = expect.poll) =>
  poll(() => eventsAbout(kube, name)).toContainEqual(
    expect.objectContaining({ reason, message: expect.stringContaining(text) }),
  );

export const metricsOf = async (member) => (await fetch(`${member.url}/metrics`)).text();
export const writesOf = async (bridge) => metricIn(await metricsOf(bridge), 'muster_kube_writes_total');

export async function listed(fleet, plural, namespace = 'default') {
  const headers = { authorization: `Bearer ${fleet.env.MUSTER_TOKEN}` };
  return (await (await fetch(`${fleet.url}/v1/namespaces/${namespace}/${plural}`, { headers })).json()).items;
}

export const policyOf = async (fleet, name) =>
  (await listed(fleet, 'remediationpolicies')).find(({ metadata }) => metadata.name === name);

export const repairsOf = async (fleet, workload, namespace = 'default') =>
  (await listed(fleet, 'remediations', namespace)).filter(({ spec }) => spec.workload === workload);
