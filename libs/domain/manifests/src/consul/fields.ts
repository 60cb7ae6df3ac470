import { z } from 'zod';
import type { Block } from './block.ts';

/** A field without which the service would seem to be something that it is not. */
export const refused = (message: string): z.ZodOptional => z.custom(() => false, message).optional();

/** The fields of `causes`, which are read only to warn of them. */
export const unused = <Key extends string>(causes: Readonly<Record<Key, string>>): Record<Key, z.ZodOptional> =>
  Object.fromEntries(Object.keys(causes).map((key) => [key, z.unknown().optional()])) as Record<
    Key,
    z.ZodOptional<z.ZodUnknown>
  >;

const isDefault = (value: unknown): boolean => !value || value === 'default';

export function warnOfUnused(
  block: Block,
  given: Readonly<Record<string, unknown>>,
  causes: Readonly<Record<string, string>>,
): void {
  for (const [key, cause] of Object.entries(causes))
    if (!isDefault(given[key])) block.warn([key], `has no effect; ${cause}`);
}

/** What a service and a check both may have. */
export const UNUSED_ANYWHERE = {
  token: "remove it, and give the agent one of Muster's in nats.tokenFile",
  namespace: "remove it, and set namespace in the agent's file",
  partition: 'remove it',
};
