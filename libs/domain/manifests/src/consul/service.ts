import { foldService, isLabelKey, isLabelValue, isLooseDnsName, type Texts } from '@muster/contracts/core';
import { normaliseName } from '@muster/domain/model';
import * as z from 'zod';
import { isList } from '../document.ts';
import { quote } from '../problems.ts';
import { line, report } from '../schema/building.ts';
import { consulMeta } from '../schema/consul.ts';
import { fields } from '../schema/fields.ts';
import type { Block } from './block.ts';
import { readCheck, type ConsulCheck } from './check.ts';
import { refused, unused, UNUSED_ANYWHERE, warnOfUnused } from './fields.ts';

const UNUSED = {
  ...UNUSED_ANYWHERE,
  enable_tag_override: 'to change tags at run time use a check with setsTag',
  tagged_addresses: 'a workload has one address, so remove it',
};

const NO_PROXY =
  'asks for a service mesh with proxies and mutual TLS, which Muster does not provide; remove it, or keep the service in Consul';

/** An empty tag picks nothing, and one that was written as a heredoc ends in a line break. */
const tags = z.preprocess(
  (list) =>
    isList(list)
      ? list
          .map((tag) => (typeof tag === 'string' ? tag.replace(/[\r\n]+$/, '') : tag))
          .filter((tag) => tag !== '' && tag !== null)
      : list,
  fields.tags,
);

const definition = z
  .strictObject({
    id: z.string(),
    address: fields.host,
    socket_path: z
      .string()
      .transform((path) => `unix://${path}`)
      .pipe(fields.address),
    port: z.preprocess((port) => (port === 0 ? undefined : port), fields.port.optional()),
    tags,
    meta: consulMeta,
    weights: z.unknown(),
    locality: z.unknown(),
    check: z.unknown(),
    checks: z.unknown(),
    kind: refused(NO_PROXY, (kind) => kind === 'typical'),
    proxy: refused(NO_PROXY),
    connect: refused(NO_PROXY),
    ...unused(UNUSED),
  })
  .partial()
  .extend({ name: z.string() })
  .check((payload) => {
    const { socket_path: socket, address, port } = payload.value;
    if (socket && (address ?? port)) report(payload, ['socket_path'], 'does not go with address or port; keep one');
  });

const weights = z.strictObject({ passing: fields.weight.min(1), warning: fields.weight }).partial();
const locality = z.strictObject({ region: line(256), zone: line(256) }).partial();

/** An entry of the agent's file, less its checks. */
export interface ServiceEntry {
  readonly id: string;
  readonly service: string;
  readonly address?: string;
  readonly ports?: Record<string, number>;
  readonly tags?: string[];
  readonly labels?: Texts;
  readonly annotations?: Texts;
  readonly locality?: string;
  readonly weight?: number;
  readonly failOpen: false;
}

export interface Service {
  readonly block: Block;
  /** As Consul has it. */
  readonly id: string;
  readonly entry: ServiceEntry;
  /** That which is no label. */
  readonly meta: Texts;
  readonly checks: readonly ConsulCheck[];
}

function weightOf(block: Block): number | undefined {
  const { passing, warning = passing } = block.read(weights) ?? {};
  if (warning !== (passing ?? 1) && warning !== undefined) {
    block.warn(['warning'], 'has no effect; a degraded workload keeps its weight, so remove it');
  }
  return passing;
}

function localityOf(block: Block): string | undefined {
  const { region, zone } = block.read(locality) ?? {};
  return zone === undefined ? region : `${region ?? ''}/${zone}`;
}

/** What can be a label is one, so that selectors see it. */
function metaOf(block: Block, meta: Texts): Pick<ServiceEntry, 'labels' | 'annotations'> {
  for (const key of Object.keys(meta).filter((name) => !isLabelKey(name))) {
    block.warn(['meta', key], 'is left out; use a key of up to 63 characters, with a letter or digit at each end');
  }
  const those = (areLabels: boolean): Texts | undefined => {
    const entries = Object.entries(meta).filter(([key, value]) => isLabelKey(key) && isLabelValue(value) === areLabels);
    return entries.length > 0 ? Object.fromEntries(entries) : undefined;
  };
  return { labels: those(true), annotations: those(false) };
}

export function readService(block: Block, nodeAddress: string | undefined): Service | undefined {
  const given = block.read(definition);
  const checks = block.blocksUnder('check', 'checks').flatMap((part) => readCheck(part) ?? []);
  if (!given) return undefined;
  warnOfUnused(block, given, UNUSED);

  const { name, id = name, port } = given;
  const plainName = normaliseName(foldService(name));
  const service = isLooseDnsName(name) ? name : plainName;
  if (service !== name) {
    const cure = 'use letters, digits, "_" and "-"';
    block.warn(['name'], `${quote(name)} is not a DNS name, so the service is ${service}; ${cure}`);
  }
  const entry: ServiceEntry = {
    id: given.id === undefined ? plainName : normaliseName(id),
    service,
    address: given.socket_path ?? given.address ?? nodeAddress,
    ports: port ? { default: port } : undefined,
    tags: given.tags,
    ...metaOf(block, given.meta ?? {}),
    locality: block.blocksUnder('locality').map(localityOf).at(-1),
    weight: block.blocksUnder('weights').map(weightOf).at(-1),
    // Consul gives out no instance whose agent is silent.
    failOpen: false,
  };
  const meta = Object.entries(given.meta ?? {}).filter(([key]) => !Object.hasOwn(entry.labels ?? {}, key));
  // Consul names them so.
  const named = checks.map((check, index) => ({
    ...check,
    id: check.id ?? `service:${id}${checks.length > 1 ? `:${index + 1}` : ''}`,
    title: check.title ?? `Service '${name}' check`,
  }));
  return { block, id, entry, meta: Object.fromEntries(meta), checks: named };
}
