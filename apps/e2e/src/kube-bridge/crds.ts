import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { customDefinitions } from '@muster/apps/kube-bridge';
import { apiVersionOf } from '@muster/platform/kube';
import { vi } from 'vitest';

/** Any other way has the API server build its OpenAPI documents, which costs seconds of CPU. */
export const APPLY = ['apply', '--server-side', '--validate=false'];

export const DEFINITIONS = { apiVersion: 'apiextensions.k8s.io/v1', plural: 'customresourcedefinitions' };

/** A kind of object. The tests spell out the other tools' names, so that a slip in the bridge's own would show. */
export const typeOf = (group, versions, kind, plural = `${kind.toLowerCase()}s`) => ({
  group,
  versions,
  apiVersion: apiVersionOf(group, versions[0]),
  kind,
  plural,
});

export const OWN_TYPES = customDefinitions().map(({ spec: { group, names } }) =>
  typeOf(group, ['v1'], names.kind, names.plural),
);

/** A definition that takes any spec and status. The first version is the stored one. */
const looseDefinitionOf = ({ group, versions, kind, plural, scope = 'Namespaced' }) => ({
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: `${plural}.${group}` },
  spec: {
    group,
    scope,
    names: { kind, plural },
    versions: versions.map((name, index) => ({
      name,
      served: true,
      storage: index === 0,
      subresources: { status: {} },
      schema: { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } },
    })),
  },
});

/** The paths of a tool's own YAML files in `crds` or `manifests`. There are none without MUSTER_UPSTREAM_DIR. */
export function upstreamFiles(part, tool) {
  const folder = process.env.MUSTER_UPSTREAM_DIR && join(process.env.MUSTER_UPSTREAM_DIR, part, tool);
  const names = folder && existsSync(folder) ? readdirSync(folder) : [];
  return names.filter((name) => name.endsWith('.yaml')).map((name) => join(folder, name));
}

/**
 * Installs a tool's own CRDs if they are at hand, and otherwise loose ones for `fallbacks`. Those are resource types,
 * with `scope: 'Cluster'` where that applies.
 */
export async function installDefinitions(kube, tool, fallbacks) {
  const files = upstreamFiles('crds', tool);
  const sources = (files.length > 0 ? files : ['-']).flatMap((file) => ['-f', file]);
  const input = JSON.stringify({ apiVersion: 'v1', kind: 'List', items: fallbacks.map(looseDefinitionOf) });
  await kube.kubectl([...APPLY, ...sources], { input });
  await untilEstablished(kube);
}

/** Those of Muster's own kinds, unless they are there. */
export async function installOwnDefinitions(kube) {
  const isThere = await kube.api.read('/apis/muster.dev/v1').then(
    ({ resources }) => OWN_TYPES.every(({ plural }) => resources.some(({ name }) => name === plural)),
    () => false,
  );
  if (isThere) return;
  const input = JSON.stringify({ apiVersion: 'v1', kind: 'List', items: customDefinitions() });
  await kube.kubectl([...APPLY, '-f', '-'], { input });
  await untilEstablished(kube);
}

export async function untilEstablished({ api }) {
  const isEstablished = ({ status }) =>
    status.conditions?.some((each) => each.type === 'Established' && each.status === 'True');
  const read = () => api.read('/apis/apiextensions.k8s.io/v1/customresourcedefinitions');
  await vi.waitUntil(async () => (await read()).items.every(isEstablished), { timeout: 60_000, interval: 250 });
}
