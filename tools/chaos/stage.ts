import { execFile } from 'node:child_process';
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { findNatsServer } from '@muster/platform/nats-server';
import { Host, type Context, type Scope } from '@muster/platform/runtime';
import { NatsCluster } from '@muster/testing/lab';
import { Agent, type Dispatcher } from 'undici';
import type { Dice } from './dice.ts';
import type { Note } from './history.ts';
import { PLACES, Secrets } from './secrets.ts';

interface Basics {
  readonly scope: Scope;
  /** The file of the built command that a program gets when it next starts. */
  readonly installed: { command: string };
  readonly dice: Dice;
  readonly note: Note;
  /** Tells whoever watches the run. */
  readonly say: (line: string) => void;
  /** Holds the logs and the history. */
  readonly folder: string;
  /** Ends the run as failed. */
  readonly abort: (error: unknown) => void;
}

/** What all parts of a run share. */
export interface Stage extends Basics {
  readonly cluster: NatsCluster;
  /** Undefined without credentials. */
  readonly secrets: Secrets | undefined;
  /** For the clients in this process. */
  readonly context: Context;
  /** It trusts the run's certificates. */
  readonly dispatcher: Dispatcher;
}

interface Layout {
  readonly servers: 1 | 3;
  readonly isSecured: boolean;
  /** Whether the installed command is that of the release. */
  readonly isReleased?: boolean;
  readonly storeLimit?: number;
}

/** Runs the installed command to its end. */
export async function muster({ installed }: Basics, ...args: readonly string[]): Promise<void> {
  await promisify(execFile)(process.execPath, [installed.command, ...args]);
}

export const logLine = ({ folder }: Basics, name: string, line: string): void =>
  appendFileSync(join(folder, `${name}.log`), `${line}\n`);

/** Writes the secrets, and starts NATS. */
export async function openStage(basics: Basics, layout: Layout): Promise<Stage> {
  const { scope, folder } = basics;
  const secrets = layout.isSecured ? new Secrets(join(folder, 'secrets')) : undefined;
  if (secrets) await muster(basics, 'init', secrets.folder, ...(layout.isReleased ? [] : PLACES));
  const cluster = await NatsCluster.start(scope, {
    ...{ binary: await findNatsServer(), size: layout.servers, sync: true, limit: layout.storeLimit },
    configFile: secrets?.file('nats/nats.conf'),
    onLine: (name, line) => logLine(basics, name, line),
  });
  const [host, dispatcher] = [new Host('silent'), new Agent({ connect: { ca: secrets?.ca } })];
  scope.defer(() => Promise.all([host.scope.end(), dispatcher.destroy()]));
  return { ...basics, cluster, secrets, context: host.context('chaos'), dispatcher };
}
