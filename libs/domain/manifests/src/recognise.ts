import { allKinds, API_VERSION } from '@muster/contracts';
import { isMap } from '@muster/contracts/core';
import { shapeOf } from './consul/shape.ts';
import type { Document } from './document.ts';
import { MACHINE_API } from './foreign/machine-api.ts';
import type { Format } from './format.ts';
import { either, quote, type Flaw } from './problems.ts';
import { formats } from './registry.ts';
import { intendedWord, misspeltWord } from './schema/suggest.ts';
import { describeValue } from './schema/wording.ts';

type Recognition = { format: Format } | { errors: Flaw[] } | { note: Flaw };

/** Empty for Kubernetes' core group, whose apiVersion is a bare version. */
const groupOf = (apiVersion: string): string => apiVersion.slice(0, Math.max(apiVersion.indexOf('/'), 0));
const groupOfFormat = ({ apiVersions }: Format): string => groupOf(apiVersions[0]);
const refuse = (field: string, message: string): Recognition => ({ errors: [{ path: [field], message }] });

const isText = (value: unknown): value is string => typeof value === 'string' && value !== '';

function describeAbsent(object: Readonly<Record<string, unknown>>, field: string, examples: string[]): Flaw[] {
  if (isText(object[field])) return [];
  const typed = Object.keys(object).find((key) => key !== field && misspeltWord(key, [field]) !== undefined);
  if (typed !== undefined) return [{ path: [typed], message: `is not a known field; did you mean ${field}?` }];
  return [{ path: [field], message: `is ${describeValue(object[field])}; write ${either([...new Set(examples)])}` }];
}

/** Other tools have kinds of the same names, so only a group that is much like the format's counts as a slip. */
function isSlipFor(format: Format, apiVersion: string): boolean {
  const [group, meant] = [groupOf(apiVersion), groupOfFormat(format)];
  if (group === '' || misspeltWord(group, [meant]) !== undefined) return true;
  return format.apiVersions[0] === API_VERSION && /^muster\b/i.test(group);
}

/** The kind of a Kubernetes object that says how a check's targets are doing, and is not applied. */
export function targetKindOf({ apiVersion, kind }: Readonly<Record<string, unknown>>): string | undefined {
  if (apiVersion === 'v1') return kind === 'Node' ? kind : undefined;
  if (apiVersion === `${MACHINE_API}/v1beta1`) return kind === 'Machine' ? 'OpenShiftMachine' : undefined;
  const isClusterApi = isText(apiVersion) && groupOf(apiVersion) === 'cluster.x-k8s.io';
  return isClusterApi && (kind === 'Cluster' || kind === 'Machine') ? kind : undefined;
}

function recogniseNames(apiVersion: string, kind: string): Recognition {
  if (targetKindOf({ apiVersion, kind }) !== undefined) {
    return {
      note: { path: ['kind'], message: `a ${kind} stays in Kubernetes, though "muster plan" reads it; skipped` },
    };
  }
  const format = formats.find((known) => known.kind === kind && known.apiVersions.includes(apiVersion));
  if (format !== undefined) return { format };

  const siblings = formats.filter((known) => groupOfFormat(known) === groupOf(apiVersion));
  const isNative = groupOf(apiVersion) === groupOf(API_VERSION);
  const versions = formats
    .filter((known) => known.kind === kind && (isNative || siblings.includes(known) || isSlipFor(known, apiVersion)))
    .flatMap(({ apiVersions }) => apiVersions);
  if (versions.length > 0)
    return refuse('apiVersion', `${quote(apiVersion)} has no ${kind}; write ${either(versions)}`);

  if (isNative && allKinds.some(({ name, appliable }) => name === kind && !appliable)) {
    return refuse('kind', `${kind} is a record that Muster keeps by itself; remove this document`);
  }
  const names = siblings.map((known) => known.kind);
  const meant = (isNative ? intendedWord : misspeltWord)(kind, names);
  const unknown = `${quote(kind)} is not a kind of ${groupOf(apiVersion)}`;
  if (meant !== undefined) return refuse('kind', `${unknown}; did you mean ${meant}?`);
  if (isNative) return refuse('kind', `${unknown}; write ${either(names)}`);
  return { note: { path: ['kind'], message: `${quote(kind)} of ${quote(apiVersion)} is not for Muster; skipped` } };
}

/** Finds the format of a document, and tells a mistake from a document that is meant for another tool. */
export function recognise(document: Document): Recognition {
  const { value } = document;
  if (!isMap(value)) {
    const message = `is ${describeValue(value)}, not a manifest; write a map with apiVersion, kind, metadata and spec`;
    return { errors: [{ path: [], message }] };
  }
  if (shapeOf(document) && !('kind' in value)) {
    const message = "is a Consul definition, which belongs to a host; give it to that host's muster agent --config";
    return { errors: [{ path: [], message }] };
  }
  const { apiVersion, kind } = value;
  if (isText(apiVersion) && isText(kind)) return recogniseNames(apiVersion, kind);

  const versions = formats.filter((known) => known.kind === kind).map(({ apiVersions }) => apiVersions[0]);
  const names = formats.filter((known) => known.apiVersions.some((version) => version === apiVersion));
  const kinds = (names.length > 0 ? names : formats).map((known) => known.kind);
  return {
    errors: [
      ...describeAbsent(value, 'apiVersion', versions.length > 0 ? versions : [API_VERSION]),
      ...describeAbsent(value, 'kind', kinds),
    ],
  };
}
