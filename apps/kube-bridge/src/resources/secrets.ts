import { hasCode, isSame, MINUTE, SECOND } from '@muster/contracts/core';
import { bareDocument, conform, fields, toProblem, type Problem } from '@muster/domain/manifests';
import type { Term } from '@muster/platform/election';
import { keyOf, type Informer, type KubeApi } from '@muster/platform/kube';
import { Emitter } from '@muster/platform/runtime';
import * as z from 'zod';
import { SECRETS } from '../core-types.ts';
import { Reconciler } from '../reconciler.ts';
import { toGrantSecrets } from '../rights.ts';
import type { CustomObject } from './types.ts';

/** Secrets are asked for by name, since watching them would need the right to read them all at once. */
const REREAD_MS = MINUTE;
const RETRY_MS = 5 * SECOND;

export const secretRef = z
  .strictObject({
    name: fields.name.describe("A Secret of the Webhook's namespace."),
    key: z.string().min(1).max(253).default('secret').describe('Which of its keys. The default is secret.'),
  })
  .describe('Where the signing key is, in place of secret. It is read again each minute.');

type Reading = { readonly secret: string } | { readonly errors: readonly Problem[] };

const refuse = (message: string): Reading => ({ errors: [{ field: 'spec.secretRef', message }] });

async function read(api: KubeApi, { metadata: { namespace }, spec }: CustomObject): Promise<Reading> {
  if (spec?.secret) return refuse('does not go with secret; keep one');
  const parsed = conform(secretRef, bareDocument(spec?.secretRef));
  if (!parsed.ok) {
    return { errors: parsed.errors.map((flaw) => toProblem({ ...flaw, path: ['spec', 'secretRef', ...flaw.path] })) };
  }
  const { name, key } = parsed.value;
  try {
    const found = await api.get<{ data?: Record<string, string> }>(SECRETS, { namespace, name });
    if (!found) return refuse(`there is no Secret ${keyOf({ namespace, name })}; create it`);
    const encoded = new Map(Object.entries(found.data ?? {})).get(key) ?? '';
    // A Secret that is made from a file or a pipe ends in a line break.
    const secret = Buffer.from(encoded, 'base64')
      .toString()
      .replace(/\r?\n$/, '');
    return secret === ''
      ? refuse(`the Secret ${name} has nothing under the key ${JSON.stringify(key)}; add it`)
      : { secret };
  } catch (error) {
    if (!hasCode(error, 'forbidden')) throw error;
    return refuse(`the bridge may not get the Secret ${name}; ${toGrantSecrets(namespace)}`);
  }
}

/** The keys that Webhooks name by `secretRef`, for one term. */
export class Secrets {
  /** Fires with a Webhook's key. */
  readonly changes = new Emitter<string>();
  readonly #readings = new Map<string, { readonly version: string; readonly reading: Reading }>();

  constructor(term: Term, api: KubeApi, webhooks: Informer<CustomObject>) {
    const queue = new Reconciler(term, 'webhook-secrets', [webhooks], async (key) => {
      const webhook = webhooks.get(key);
      if (!webhook?.spec?.secretRef) {
        this.#readings.delete(key);
        return undefined;
      }
      const next = { version: versionOf(webhook), reading: await read(api, webhook) };
      if (!isSame(next, this.#readings.get(key))) {
        this.#readings.set(key, next);
        this.changes.emit(key);
      }
      return 'errors' in next.reading ? RETRY_MS : REREAD_MS;
    });
    webhooks.changes.on(term.scope, ({ key }) => queue.add(key));
    queue.addAll(webhooks.keys());
  }

  /** Undefined until it has been read for this generation of the Webhook. */
  of(webhook: CustomObject): Reading | undefined {
    const known = this.#readings.get(keyOf(webhook.metadata));
    return known?.version === versionOf(webhook) ? known.reading : undefined;
  }
}

const versionOf = ({ metadata: { uid, generation = 0 } }: CustomObject): string => `${uid}/${generation}`;
