import { execFile } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { get } from 'node:http';
import { get as getSecurely } from 'node:https';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { tempDir } from '@muster/testing';
import { programPath } from '@muster/testing/lab';
import { parseAllDocuments } from 'yaml';
import { muster, spawnMuster } from './muster.ts';

export const CHART = 'deploy/helm/muster';

/** What `muster kubernetes LINE` prints. */
export const printed = async (line) => (await muster(['kubernetes', ...line.split(' ')])).stdout;

export const objectsIn = (yaml) => parseAllDocuments(yaml).flatMap((document) => document.toJS() ?? []);

export async function helm(args, values = {}) {
  const home = tempDir();
  writeFileSync(join(home, 'values.json'), JSON.stringify(values));
  const all = [...args, '--values', join(home, 'values.json')];
  return (await promisify(execFile)(programPath('helm'), all, { env: { HOME: home }, maxBuffer: 2 ** 26 })).stdout;
}

/**
 * Does a kubelet's job for one pod of a Deployment: lays out its Secrets, and runs its container's arguments and
 * variables as a process. `flags` come last, to move it to free ports on loopback.
 */
export async function runPod({ spec: { template } }, secrets, { flags, ca }) {
  const [container] = template.spec.containers;
  const root = tempDir();
  for (const { name, mountPath } of container.volumeMounts) {
    const { secret } = template.spec.volumes.find((volume) => volume.name === name);
    if (!secret) continue;
    const { data } = secrets.find(({ metadata }) => metadata.name === secret.secretName);
    for (const [key, content] of Object.entries(data)) {
      const file = join(root, mountPath, key);
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, Buffer.from(content, 'base64'));
    }
  }
  const args = container.args.map((arg) => arg.replace('=/etc/', `=${root}/etc/`));
  const variables = Object.fromEntries((container.env ?? []).map(({ name, value }) => [name, value]));
  const process = spawnMuster([...args, '--port=0', ...flags], { env: { ...variables, TMPDIR: root } });
  const { port } = new URL(await process.listening());

  const request = ({ path, scheme }, headers = {}) =>
    new Promise((resolve, reject) => {
      const options = { host: '127.0.0.1', servername: 'localhost', port, path, headers, ca, agent: false };
      (scheme.toLowerCase() === 'https' ? getSecurely : get)(options, (response) => {
        text(response).then((body) => resolve({ status: response.statusCode, body }), reject);
      }).on('error', reject);
    });
  return { container, annotations: template.metadata.annotations, request };
}
