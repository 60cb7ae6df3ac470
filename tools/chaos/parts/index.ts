import { PROMISES, PROMISES_OF } from '../checker.ts';
import type { Rule } from '../rules/rule.ts';
import type { World } from '../world.ts';
import { startConsulApi } from './consul-api.ts';
import { startDns } from './dns.ts';
import { startIncidents } from './incidents.ts';
import { startKubernetes } from './kubernetes.ts';
import { startNotifier } from './notifier.ts';
import type { Running } from './part.ts';
import { startRouter } from './router.ts';
import { startTokens } from './tokens.ts';
import { startXds } from './xds.ts';

interface Part {
  /** Whether a seed has it by default. Without this, each does. */
  readonly isIn?: (seed: number) => boolean;
  /** The release lacks it, so it starts after an upgrade. */
  readonly isNew?: true;
  readonly start?: (world: World) => Promise<Running>;
  readonly promises?: Readonly<Record<string, Rule>>;
}

/** Any 20 seeds in a row have each heavy part on one NATS server and on three, and an upgrade with credentials and without. */
const ALL = {
  credentials: { isIn: (seed) => seed % 4 >= 2, start: startTokens, promises: PROMISES_OF.credentials },
  router: { start: startRouter, promises: { ...PROMISES_OF.outputs, ...PROMISES_OF.router } },
  dns: { start: startDns, promises: PROMISES_OF.outputs },
  'consul-api': { isNew: true, start: startConsulApi, promises: PROMISES_OF.outputs },
  xds: { isNew: true, start: startXds, promises: PROMISES_OF.outputs },
  notifier: { start: startNotifier, promises: PROMISES_OF.notifier },
  incidents: { isNew: true, start: startIncidents, promises: { ...PROMISES_OF.probers, ...PROMISES_OF.incidents } },
  kubernetes: { isIn: (seed) => seed % 3 === 0, start: startKubernetes, promises: PROMISES_OF.kubernetes },
  upgrade: { isIn: (seed) => seed % 5 === 0 },
} satisfies Record<string, Part>;

export type PartName = keyof typeof ALL;

export const PARTS: Readonly<Record<PartName, Part>> = ALL;

export const partsOf = (seed: number): PartName[] =>
  (Object.keys(PARTS) as PartName[]).filter((name) => PARTS[name].isIn?.(seed) ?? true);

export const promisesOf = (parts: readonly PartName[]): Record<string, Rule> =>
  parts.reduce((all, name) => ({ ...all, ...PARTS[name].promises }), PROMISES);

export async function startParts(world: World, parts: readonly PartName[]): Promise<void> {
  world.parts.push(...(await Promise.all(parts.flatMap((name) => PARTS[name].start?.(world) ?? []))));
}
