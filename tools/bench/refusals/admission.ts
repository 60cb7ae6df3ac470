import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import type { IncomingMessage } from 'node:http';
import { request } from 'node:https';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import type { Scope } from '@muster/platform/runtime';
import { reservePort } from '@muster/testing/lab';
import { waitFor } from '../benchmark.ts';
import { MUSTER_BIN, scratchDir } from '../processes.ts';
import { MIB } from './files.ts';

type Start = (line: string, ...more: string[]) => unknown;

/** Starts a bridge, whose webhook needs no cluster. The function that it gives sends a body that has no end. */
export async function overAdmission(scope: Scope, start: Start): Promise<() => Promise<string>> {
  const [folder, port, nowhere] = await Promise.all([scratchDir(scope), reservePort(), reservePort()]);
  const [kubeconfig, secrets] = [join(folder, 'kubeconfig'), join(folder, 'secrets')];
  const secret = (file: string): string => join(secrets, 'gateway', file);
  execFileSync(process.execPath, [MUSTER_BIN, 'init', secrets], { stdio: 'ignore' });
  const clusters = [{ name: 'none', cluster: { server: `https://127.0.0.1:${nowhere}` } }];
  const contexts = [{ name: 'none', context: { cluster: 'none' } }];
  writeFileSync(kubeconfig, JSON.stringify({ clusters, contexts, 'current-context': 'none' }));
  start(
    `serve kube-bridge --cluster none --adapters admission --port 0 --admission-port ${port}`,
    ...[
      '--kubeconfig',
      kubeconfig,
      '--admission-tls-cert',
      secret('tls.crt'),
      '--admission-tls-key',
      secret('tls.key'),
    ],
  );

  async function post(bytes: number): Promise<string> {
    const sending = request(`https://127.0.0.1:${port}/validate`, {
      method: 'POST',
      ca: readFileSync(join(secrets, 'ca.crt')),
    });
    sending.on('error', () => undefined).write(Buffer.alloc(bytes, ' '));
    if (bytes === 0) sending.end();
    const [response] = (await once(sending, 'response')) as [IncomingMessage];
    return text(response).finally(() => sending.destroy());
  }
  await waitFor('the webhook', () => post(0).then(Boolean, () => false), { limitMs: 30_000 });
  return () => post(9 * MIB);
}
