import { execFile } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { startHttpServer, tempDir } from '@muster/testing';
import { beforeAll, describe, expect, it } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { muster, MUSTER_BIN } from './support/muster.ts';

const workload = (name: string, spec: object = {}) =>
  JSON.stringify({ apiVersion: 'muster.dev/v1', kind: 'Workload', metadata: { name }, spec });

let server;
let env;
beforeAll(async () => {
  server = await startHttpServer();
  env = { MUSTER_URL: server.url };
});

it("prints the package's version", async () => {
  const { version } = JSON.parse(readFileSync('package.json', 'utf8'));
  expect(await muster(['--version'])).toEqual({ code: 0, stdout: `${version}\n`, stderr: '' });
});

it.concurrent.for(['--help', 'help get', 'serve gateway --help'])('prints help for %s', async (line, { expect }) => {
  const stdout = expect.stringMatching(/^Usage: muster .*\nExamples:\n/s);
  expect(await muster(line.split(' '))).toEqual({ code: 0, stdout, stderr: '' });
});

it.concurrent.for([
  { args: [], want: 'Usage: muster' },
  { args: ['aply'], want: 'Did you mean apply?' },
  { args: ['serve', 'gateway', '--port', 'x'], want: '--port: "x" is not a whole number' },
  { args: ['apply'], want: '--filename' },
  { args: ['get', 'pods'], want: '"pods" is not a kind here; write one of workloads,' },
  { args: ['get', 'wl', '-o', 'xml'], want: '--output: "xml" is not one of' },
  { args: ['get', 'wl', 'a', '-A'], want: 'give -n in place of -A' },
  { args: ['get', 'services', '-l', 'a=b'], want: '--selector does not apply to services' },
  { args: ['get', 'wl', '--url', 'gateway:7400'], want: "is not a gateway's URL" },
  { args: ['get', 'wl'], own: { MUSTER_NAMESPACE: 'A b' }, want: 'MUSTER_NAMESPACE: "A b" is not' },
  { args: ['watch', '--state', 'sick\x1b[2J'], want: '--state: "sick\\u001b[2J" is not one of' },
  { args: ['delete', 'workloads'], want: 'give names, -l or --all' },
  { args: ['delete', 'workloads', '-l', ''], want: '--selector: the value is empty' },
  { args: ['maintenance', 'start'], want: 'give names, -l, --service or --agent' },
  { args: ['maintenance', 'start', 'a', '--for', '1h', '--until', '18:00'], want: 'cannot be used with' },
])('exits with 2 and sends nothing for $args', async ({ args, own, want }, { expect }) => {
  const result = await muster(args, { env: { ...env, ...own } });
  expect(result).toEqual({ code: 2, stdout: '', stderr: expect.stringContaining(want) });
  expect(server.requests).toEqual([]);
});

it.each(['get workloads', 'watch', 'apply -f -'])('%s names a gateway that is not running, once', async (line) => {
  const stopped = await startHttpServer();
  await stopped.stop();
  const input = `[${workload('a')}, ${workload('b')}]`;
  const { code, stderr } = await muster(['--url', stopped.url, ...line.split(' ')], { input });
  expect(code).toBe(1);
  expect(stderr).toMatch(new RegExp(`^error: the gateway is not running at ${stopped.url}; .*"muster dev".*\n$`));
});

it('resumes repairs although the services do not lead yet, as just after a restore', async () => {
  const gateway = await startHttpServer();
  const refusal = { status: 503, body: JSON.stringify({ code: 'unavailable', detail: 'remediation has no leader' }) };
  gateway.answerAll(() => (gateway.requests.length === 1 ? refusal : { body: '{"brake": {}, "heldAgents": []}' }));
  const result = await muster(['repairs', 'resume', '--url', gateway.url]);
  expect(result).toEqual({ code: 0, stdout: 'Repairs are resumed.\n', stderr: '' });
});

describe('reading manifests', () => {
  it('reports every problem of every file, with its place, and sends nothing', async () => {
    const cwd = tempDir();
    mkdirSync(join(cwd, 'empty'));
    writeFileSync(join(cwd, 'a.json'), workload('web-1'));
    writeFileSync(join(cwd, 'b.json'), `\n${workload('web-1')}`);
    writeFileSync(
      join(cwd, 'c.yaml'),
      'apiVersion: muster.dev/v1\nkind: Workload\nmetadata: {name: c}\nspec:\n  adress: x\n',
    );
    const { code, stdout, stderr } = await muster(['apply', '-f', '.', 'empty', '-f', 'absent.yaml'], { cwd, env });
    expect({ code, stdout, requests: server.requests }).toEqual({ code: 1, stdout: '', requests: [] });
    expect(stderr.trimEnd().split('\n')).toEqual([
      expect.stringMatching(/^error: empty: has no .yaml/),
      expect.stringMatching(/^error: absent.yaml: does not exist/),
      expect.stringMatching(/^error: c.yaml:5: spec.adress: .*did you mean address/),
      expect.stringMatching(/^error: b.json:2: metadata.name: the Workload web-1 is already at a.json:1/),
      'error: found 4 problems; nothing was written',
    ]);
  });

  it('reads inner folders only with -R, and never hidden or other files', async () => {
    const cwd = tempDir();
    mkdirSync(join(cwd, 'inner'));
    for (const file of ['a.yml', 'inner/b.json', '.c.yaml', 'd.txt']) {
      writeFileSync(join(cwd, file), workload(file.replace(/\W/g, '')));
    }
    const names = async (...flags: string[]) =>
      JSON.parse((await muster(['convert', '-f', '.', '-o', 'json', ...flags], { cwd })).stdout).items.map(
        (item) => item.metadata.name,
      );
    expect(await names()).toEqual(['ayml']);
    expect(await names('-R')).toEqual(['ayml', 'innerbjson']);
  });

  it('refuses a manifest of another namespace than -n', async () => {
    const input = 'apiVersion: muster.dev/v1\nkind: Workload\nmetadata: {name: a, namespace: prod}\nspec: {}';
    const { code, stderr } = await muster(['delete', '-f', '-', '-n', 'test'], { input, env });
    expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringContaining('is prod, but -n says test') });
  });

  it("converts Istio's form to one that converts to itself, with notes on stderr", async () => {
    const input = `
apiVersion: networking.istio.io/v1
kind: WorkloadEntry
metadata: {name: details}
spec: {address: 192.0.2.7, labels: {app: details}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: other}}`;
    const { stdout, stderr } = await muster(['convert', '-f', '-', '-n', 'shop'], { input });
    expect(parseAllDocuments(stdout).map((document) => document.toJS())).toMatchObject([
      { kind: 'Workload', metadata: { name: 'details', namespace: 'shop' }, spec: { address: '192.0.2.7' } },
    ]);
    expect(stderr).toMatch(/^note: stdin:7: .*ConfigMap.*skipped/m);
    expect((await muster(['convert', '-f', '-'], { input: stdout })).stdout).toBe(stdout);
  });
});

describe('in a pipe', () => {
  async function pipeTo(reader: string) {
    const file = join(tempDir(), 'many.json');
    writeFileSync(file, `[${Array.from({ length: 600 }, (_, index) => workload(`web-${index}`)).join()}]`);
    const script = `{ "$0" "$1" convert -o json -f "$2"; echo "exit $?" >&2; } | ${reader}`;
    return promisify(execFile)('sh', ['-c', script, process.execPath, MUSTER_BIN, file]);
  }

  it('gives a late reader all of its output', async () => {
    const { stdout, stderr } = await pipeTo('{ read -r first; sleep 0.3; echo "$first"; cat; }');
    expect({ items: JSON.parse(stdout).items.length, stderr }).toEqual({ items: 600, stderr: 'exit 0\n' });
  });

  it('is quiet when the reader leaves', async () => {
    expect(await pipeTo('head -n 1')).toEqual({ stdout: '{\n', stderr: 'exit 0\n' });
  });
});
