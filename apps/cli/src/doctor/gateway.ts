import { kinds } from '@muster/contracts';
import { hasCode, messageOf } from '@muster/contracts/core';
import { TOKEN_HINT } from '@muster/platform/credentials';
import type { Client } from '@muster/sdk/client';
import { evaluateDetection, type AgentFacts } from './detection.ts';
import { failing, ok, unknown, type Finding } from './finding.ts';

/** An error's message ends with its cure, after a semicolon. */
function causeAndCure(error: unknown, otherwise: string): [cause: string, cure: string] {
  const [cause = '', ...rest] = messageOf(error).split('; ');
  return [cause, rest.join('; ') || otherwise];
}

/** Asks for little, and gives the failure if there is one. */
const attempt = (client: Client): Promise<unknown> =>
  client.services({ service: 'muster-doctor' }).then(
    () => undefined,
    (error: unknown) => error,
  );

/** `stranger` is a client of the same gateway, without a token. */
export async function examineGateway(client: Client, stranger: Client): Promise<Finding[]> {
  const [error, strangersError] = await Promise.all([attempt(client), attempt(stranger)]);
  const answers = ok('gateway', `answers at ${client.url}`);
  if (error === undefined) {
    const token = ok('token', strangersError === undefined ? 'the gateway needs none' : 'the gateway accepts it');
    const agents = await client.list(kinds.Agent).catch(() => undefined);
    return [answers, token, ...(agents ? [evaluateDetection(agents as unknown as AgentFacts[])] : [])];
  }
  if (
    hasCode(error, 'unauthenticated') ||
    (hasCode(error, 'forbidden') && hasCode(strangersError, 'unauthenticated'))
  ) {
    const [cause] = causeAndCure(error, '');
    return [answers, failing('token', cause, `set MUSTER_TOKEN to a token that may read; ${TOKEN_HINT}`)];
  }
  return [
    failing('gateway', ...causeAndCure(error, 'see its log and its /healthz/ready')),
    unknown('token', 'not checked', 'see to "gateway" first'),
  ];
}
