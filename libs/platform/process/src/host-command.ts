import type { SpawnOptions } from 'node:child_process';
import { messageOf, systemCodeOf } from '@muster/contracts/core';

/** How the agent runs a check's or an action's command. It leads a session of its own, so `killTree` can end it. */
export const hostCommandOptions = (): Pick<SpawnOptions, 'cwd' | 'env' | 'detached'> => ({
  cwd: '/',
  // Output is published, so a command does not get the agent's credential.
  env: { ...process.env, MUSTER_TOKEN: undefined },
  detached: true,
});

export function whyNotStarted(error: unknown): string {
  const code = systemCodeOf(error);
  if (code === 'ENOENT') return 'command not found';
  return code === 'EACCES' ? 'permission denied' : (code ?? messageOf(error));
}
