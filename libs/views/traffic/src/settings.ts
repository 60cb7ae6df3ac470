import { isDnsSubdomain, MusterError } from '@muster/contracts/core';
import { DEFAULT_MESH, formatMeshRef, parseMeshRef } from '@muster/domain/model';
import { duration, setting, type Settings } from '@muster/platform/runtime';

export interface ViewSettings {
  /** NAMESPACE/NAME */
  readonly mesh: string;
  /** In milliseconds. */
  readonly holdInstances: number;
}

export const viewSettings: Settings<ViewSettings> = {
  mesh: setting(
    { placeholder: 'mesh', parse: (given) => formatMeshRef(parseMeshRef(given)) },
    'the mesh whose workloads get traffic',
    formatMeshRef(DEFAULT_MESH),
  ),
  holdInstances: setting(duration, 'how long instances keep their traffic after the store is lost or rewound', '5m'),
};

function parseDatacenter(given: string): string {
  if (/^[\w-]{1,63}$/.test(given)) return given.toLowerCase();
  throw new MusterError('invalid', `${JSON.stringify(given)} is no name for a datacenter; write one like dc1`);
}

export const datacenterSettings: Settings<{ datacenter: string }> = {
  datacenter: setting(
    { placeholder: 'name', parse: parseDatacenter },
    "what Consul's clients know this fleet as",
    'dc1',
  ),
};

function parseDomain(given: string): string {
  const domain = given.toLowerCase().replace(/^\.|\.$/g, '');
  if (isDnsSubdomain(domain)) return domain;
  throw new MusterError('invalid', `${JSON.stringify(given)} is not a domain; write one like muster or example.com`);
}

/** The domain is in lower case, with no dot at either end. */
export const domainSettings: Settings<{ domain: string }> = {
  domain: setting({ placeholder: 'domain', parse: parseDomain }, "what services' host names end in", 'muster'),
};
