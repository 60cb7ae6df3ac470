import { apiCalls, Token, type WriteResult } from '@muster/contracts';
import { compareText, formatTime, isDnsLabel, MusterError, parseDuration } from '@muster/contracts/core';
import { fields } from '@muster/domain/manifests';
import { ROLES } from '@muster/domain/model';
import { mintToken } from '@muster/platform/credentials';
import { call, type Bus } from '@muster/platform/nats';
import type { TokenInfo } from '@muster/sdk/client/types';
import type { Callers } from '@muster/views/callers';
import * as z from 'zod';
import { meshName } from '../filters.ts';
import { route, timeToLive, type Route } from '../http/route.ts';
import { presentToken } from '../views/tokens.ts';

const MOST_NAMES = 256;
/** A join token is left behind on hosts and in images, and an agent needs it only once. */
const JOIN_TTL = '24h';

const tokenBody = z
  .strictObject({
    role: z.enum(ROLES).describe('What it may do.'),
    namespaces: z.array(fields.namespace).max(MOST_NAMES).default([]).describe('Where it may. Empty for everywhere.'),
    meshes: z
      .array(meshName)
      .max(MOST_NAMES)
      .default([])
      .describe('Meshes of other namespaces that an operator may join.'),
    subscriptions: z
      .array(z.string().refine(isDnsLabel, "is not a subscription's name; give it without its namespace"))
      .max(MOST_NAMES)
      .default([])
      .describe('The durable subscriptions, in its namespaces, that a reader may work on.'),
    serviceAccount: fields.name.optional().describe('What agents that join with it are.'),
    workload: fields.name.optional().describe('For the role check-in: the workload whose check it may set.'),
    check: fields.checkName.optional().describe('That check.'),
    ttl: z
      .union([z.literal('never'), timeToLive.unwrap()])
      .optional()
      .describe(`How long it lasts, or never. By default ${JOIN_TTL} for the role agent, and otherwise never.`),
    description: z.string().max(256).default('').describe('Who or what it is for.'),
  })
  .refine(({ role, namespaces }) => role !== 'admin' || namespaces.length === 0, {
    path: ['namespaces'],
    error: 'cannot limit an admin, who can make any token; use the role operator',
  })
  .refine(
    ({ role, workload, check }) => [workload, check].every((name) => (name !== undefined) === (role === 'check-in')),
    {
      path: ['check'],
      error: 'and workload go with the role check-in, which needs both; give all three, or none',
    },
  )
  .refine(({ role, namespaces }) => role !== 'check-in' || namespaces.length === 1, {
    path: ['namespaces'],
    error: "must be just the workload's for the role check-in; name that one",
  })
  .refine(({ role, subscriptions }) => role === 'reader' || subscriptions.length === 0, {
    path: ['subscriptions'],
    error: 'go only with the role reader; an operator may work on every subscription of its namespaces',
  });

export function tokenRoutes(bus: Bus, callers: Callers): Route[] {
  const { clock } = bus.context;
  const present = (token: Token): TokenInfo => presentToken(token, callers.find, clock.now());

  async function stored(write: () => Promise<WriteResult>): Promise<TokenInfo> {
    if (!callers.needsTokens) {
      const cure = 'set it up with "muster init"';
      throw new MusterError('conflict', `this Muster has no credentials, so a token would mean nothing; ${cure}`);
    }
    const { resource, position } = await write();
    await callers.table.watch.reach(position);
    return present(Token.decode(resource));
  }

  const revoke = (path: string, id: string, summary: string): Route =>
    route('DELETE', path, {
      id,
      summary,
      gives: { 200: { one: 'Token' } },
      role: 'admin',
      handle: async ({ path: { namespace, name } }) => ({
        body: await stored(() => call(bus, apiCalls.revokeToken, { namespace, id: name })),
      }),
    });

  return [
    route('GET', '/v1/tokens', {
      id: 'listTokens',
      summary: "Tokens and agents' credentials",
      gives: { 200: { list: 'Token' } },
      role: 'admin',
      handle: () => ({
        items: [...callers.table.values()]
          .sort((a, b) => compareText(a.namespace, b.namespace) || compareText(a.created, b.created))
          .map(present),
      }),
    }),
    route('POST', '/v1/tokens', {
      id: 'createToken',
      summary: 'Make a token',
      gives: { 201: { one: 'NewToken' } },
      role: 'admin',
      body: tokenBody,
      handle: async ({ caller, body: { ttl, ...wanted }, note }) => {
        const { text, id, hash } = mintToken();
        note(
          `created the token ${id}, of the role ${wanted.role}${wanted.description && `, for ${wanted.description}`}`,
        );
        const now = clock.now();
        const lasts = ttl ?? (wanted.role === 'agent' ? JOIN_TTL : 'never');
        const expires = lasts === 'never' ? '' : formatTime(now + parseDuration(lasts));
        const token = Token.create({ ...wanted, id, hash, expires, created: formatTime(now), createdBy: caller.name });
        return { status: 201, body: { token: text, ...(await stored(() => call(bus, apiCalls.putToken, token))) } };
      },
    }),
    revoke('/v1/tokens/{name}', 'revokeToken', 'Revoke a token, by its id'),
    revoke('/v1/tokens/{namespace}/{name}', 'revokeAgent', "Revoke an agent's credential"),
    route('GET', '/v1/whoami', {
      id: 'whoami',
      summary: "The caller's name and rights",
      gives: { 200: { one: 'Caller' } },
      reach: 'filtered',
      handle: ({ caller }) => ({ body: caller }),
    }),
  ];
}
