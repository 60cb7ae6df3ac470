import { metricIn } from '@muster/testing';

export const CORE = (plural) => ({ apiVersion: 'v1', plural });
export const SLICES = { apiVersion: 'discovery.k8s.io/v1', plural: 'endpointslices' };

export const metricOf = async (member, name) => metricIn(await (await fetch(`${member.url}/metrics`)).text(), name);

export const isReady = async (member) => (await fetch(`${member.url}/healthz/ready`)).ok;

/** The messages of the Warning events about an object in the default namespace. */
export async function warningsAbout(api, name) {
  const query = { fieldSelector: `involvedObject.name=${name},type=Warning,source=muster` };
  return (await api.read('/api/v1/namespaces/default/events', { query })).items.map(({ message }) => message);
}

export const declared = (name, service, address, spec = {}, namespace = 'default') => ({
  apiVersion: 'muster.dev/v1',
  kind: 'Workload',
  metadata: { name, namespace },
  spec: { service, address, ...spec },
});
