import { existsSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { spawnTethered } from '@muster/platform/process';
import { natsBinary, onCleanup, startHttpServer, stillRunning, tempDir } from '@muster/testing';
import { jetstreamManager } from '@nats-io/jetstream';
import { connect } from '@nats-io/transport-node';
import { expect, it } from 'vitest';
import { startNatsServer } from './start.ts';

async function start(options = {}) {
  const server = await startNatsServer({ binary: natsBinary(), dataDir: tempDir(), port: 0, ...options });
  onCleanup(() => server.stop());
  return server;
}

it('gives each of several servers a free port on loopback', async () => {
  const servers = await Promise.all([start(), start(), start()]);
  expect(new Set(servers.map(({ port }) => port)).size).toBe(3);
  for (const { url, port } of servers) {
    const connection = await connect({ servers: url });
    expect(connection.info).toMatchObject({ host: '127.0.0.1', port, jetstream: true });
    await connection.close();
  }
});

it.each([
  { name: 'syncs every write unless told otherwise', sync: undefined, want: true },
  { name: 'can leave syncing to the server', sync: 'default', want: false },
])('$name', async ({ sync, want }) => {
  const dataDir = tempDir();
  await start({ dataDir, sync });
  expect(readFileSync(join(dataDir, 'nats-server.conf'), 'utf8').includes('"sync_interval": "always"')).toBe(want);
});

it('keeps its data in a directory of any name', async () => {
  const dataDir = join(tempDir(), `it's a "dir" $HOME \\n } # é\nport: 1`);
  const connection = await connect({ servers: (await start({ dataDir })).url });
  await (await jetstreamManager(connection)).streams.add({ name: 'KEPT' });
  await connection.close();
  expect(existsSync(join(dataDir, 'jetstream/$G/streams/KEPT'))).toBe(true);
});

it('refuses a second server on one directory, by any path, until the first has ended', async () => {
  const [dataDir, alias] = [tempDir(), join(tempDir(), 'alias')];
  symlinkSync(dataDir, alias);
  const first = await start({ dataDir });
  await expect(start({ dataDir: alias })).rejects.toThrow(`another NATS server is using ${alias}; stop that one`);

  await first.stop();
  const racers = await Promise.allSettled([start({ dataDir }), start({ dataDir }), start({ dataDir: alias })]);
  expect(racers.map(({ status }) => status).sort()).toEqual(['fulfilled', 'rejected', 'rejected']);
});

it('names a port that is in use, and leaves the directory free', async () => {
  const [{ port }, dataDir] = [await startHttpServer(), tempDir()];
  await expect(start({ dataDir, port })).rejects.toThrow(`port ${port} is in use`);
  await expect(start({ dataDir })).resolves.toHaveProperty('url');
});

it('names a data directory that cannot be made', async () => {
  const dataDir = join(tempDir(), 'file');
  writeFileSync(dataDir, '');
  await expect(start({ dataDir })).rejects.toThrow(`cannot keep data in ${dataDir}`);
});

it('passes on the last words of a server that does not start', async () => {
  const dataDir = tempDir();
  writeFileSync(join(dataDir, 'jetstream'), '');
  await expect(start({ dataDir })).rejects.toThrow(/exited with code 1.*not a directory/s);
});

it('ends, and frees its directory, when its parent is killed', async () => {
  const dataDir = tempDir();
  const script = `
    import { startNatsServer } from ${JSON.stringify(new URL('start.ts', import.meta.url))};
    console.log((await startNatsServer(${JSON.stringify({ binary: natsBinary(), dataDir, port: 0 })})).pid);`;
  const lines = [];
  const parent = spawnTethered(process.execPath, ['--import', 'tsx', '--input-type=module', '-e', script], {
    env: { ...process.env, FORCE_COLOR: undefined },
    onLine: (line) => lines.push(line),
  });
  await expect.poll(() => lines).toEqual([expect.stringMatching(/^\d+$/)]);
  await expect(start({ dataDir })).rejects.toThrow('another NATS server');

  parent.signal('SIGKILL');
  await parent.exited;
  await expect.poll(() => stillRunning([Number(lines[0])])).toEqual([]);
  await expect(start({ dataDir })).resolves.toHaveProperty('url');
});
