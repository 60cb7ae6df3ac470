import { isMap } from '@muster/contracts/core';
import * as z from 'zod';
import { isList } from '../document.ts';
import type { Block } from './block.ts';

/** Go cannot tell its zero values from what is absent, and templates write them for what they do not use. */
export function isBlank(value: unknown): boolean {
  if (isList(value)) return value.every(isBlank);
  if (!isMap(value)) return !value;
  // An empty sidecar_service asks for a sidecar with the defaults.
  return Object.entries(value).every(([key, part]) => (/^sidecar/i.test(key) ? !part : isBlank(part)));
}

/** A field without which the service would seem to be something that it is not. */
export const refused = (message: string, isHarmless = isBlank): z.ZodOptional =>
  z.custom(isHarmless, message).optional();

/** The fields of `causes`, which are read only to warn of them. */
export const unused = <Key extends string>(causes: Readonly<Record<Key, string>>): Record<Key, z.ZodOptional> =>
  Object.fromEntries(Object.keys(causes).map((key) => [key, z.unknown().optional()])) as Record<
    Key,
    z.ZodOptional<z.ZodUnknown>
  >;

const isDefault = (value: unknown): boolean => isBlank(value) || value === 'default';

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
