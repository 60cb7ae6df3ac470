import { EmbeddedAgent } from '@muster/agent/session/embedded';
import { SECOND } from '@muster/contracts/core';
import { version } from '../../../package.json';
import { readOptions } from './claim.ts';
import type { MusterOptions, RegisterOptions, Registration } from './types.ts';

export async function register({ natsUrl, token, ca }: MusterOptions, options: RegisterOptions): Promise<Registration> {
  const { claim, plan } = readOptions(options);
  const { waitSeconds = 10, namespace = 'default', joinToken = token, dataDir } = options;
  const agent = new EmbeddedAgent({ natsUrl, token: joinToken, ca, namespace, dataDir, version }, claim, plan);
  if (waitSeconds > 0) await agent.whenRegistered(waitSeconds * SECOND);
  return agent;
}
