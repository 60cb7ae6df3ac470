import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { vi } from 'vitest';

/** Any other way has the API server build its OpenAPI documents, which costs seconds of CPU. */
export const APPLY = ['apply', '--server-side', '--validate=false'];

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

export async function untilEstablished({ api }) {
  const isEstablished = ({ status }) =>
    status.conditions?.some((each) => each.type === 'Established' && each.status === 'True');
  const read = () => api.read('/apis/apiextensions.k8s.io/v1/customresourcedefinitions');
  await vi.waitUntil(async () => (await read()).items.every(isEstablished), { timeout: 60_000, interval: 250 });
}
