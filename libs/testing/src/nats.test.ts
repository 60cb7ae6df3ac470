import { jetstreamManager } from '@nats-io/jetstream';
import { connect } from '@nats-io/transport-node';
import { existsSync } from 'node:fs';
import { beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { onCleanup } from './cleanup.ts';
import { startNats } from './nats.ts';

async function streamsOf({ url }) {
  const connection = await connect({ servers: url, reconnect: false });
  onCleanup(() => connection.close());
  return (await jetstreamManager(connection)).streams;
}

it('keeps the port and the data across a restart, and only the port across a wipe', async () => {
  const nats = await startNats();
  await (await streamsOf(nats)).add({ name: 'KEPT' });

  await nats.kill();
  await nats.restart();
  expect(await (await streamsOf(nats)).names().next()).toEqual(['KEPT']);

  await nats.restart({ wipe: true });
  expect(await (await streamsOf(nats)).names().next()).toEqual([]);
});

it('answers nothing while frozen', async () => {
  const nats = await startNats();
  await nats.freeze();
  await expect(connect({ servers: nats.url, timeout: 200 })).rejects.toThrow(/timeout/i);
  nats.thaw();
  expect(await (await streamsOf(nats)).names().next()).toEqual([]);
});

describe('cleaning up', () => {
  let ofFile;
  beforeAll(async () => void (ofFile = await startNats()));

  it("removes a test's server when the test ends, and keeps the file's", async () => {
    // The last one added runs first, so this follows the server's own clean-up.
    onTestFinished(async () => {
      expect(existsSync(ofTest.dataDir)).toBe(false);
      expect(() => process.kill(ofTest.pid, 0)).toThrow('ESRCH');
      expect(existsSync(ofFile.dataDir) && process.kill(ofFile.pid, 0)).toBe(true);
    });
    const ofTest = await startNats();
    expect(existsSync(ofTest.dataDir)).toBe(true);
  });
});
