import { homedir } from 'node:os';
import { join } from 'node:path';
import type { Identity } from '@muster/contracts';

export function defaultDataDir({ namespace, name }: Identity): string {
  return join(process.env.XDG_STATE_HOME || join(homedir(), '.local', 'state'), 'muster', 'agents', namespace, name);
}
