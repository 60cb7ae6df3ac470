import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { BackupBatch, BackupHeader, kinds, streams, tokens, webhookProgress } from '@muster/contracts';
import { tempDir, testContext } from '@muster/testing';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { readBackup } from './file-reader.ts';
import { FileWriter } from './file-writer.ts';
import { verify } from './verify.ts';

const { health, resources } = streams;
const KEY = kinds.Workload.key('default', 'a');
const EVENTS = health.subjects[0].slice(0, -1);
const headerOf = (fields) => BackupHeader.encode(BackupHeader.create({ storeFormat: 1, ...fields }));
const batchOf = (fields) => BackupBatch.encode(BackupBatch.create(fields));

/** A file with a right checksum, whatever its parts hold. */
function craft(...parts) {
  const path = join(tempDir(), 'muster.backup');
  const writer = new FileWriter(testContext().scope, path);
  for (const part of parts) writer.add(part);
  writer.finish();
  return path;
}

const record = fc.record({
  key: fc.constantFrom(KEY, `${tokens.prefix}a`, `${webhookProgress.prefix}a`),
  sequence: fc.maxSafeNat(),
  data: fc.uint8Array(),
  deleted: fc.boolean(),
});
const batch = fc.record({ stream: fc.constant(resources.name), records: fc.array(record, { maxLength: 4 }) });

it('reads back the batches that were written, whatever their records hold', async () => {
  await fc.assert(
    fc.asyncProperty(fc.array(batch, { maxLength: 3 }), fc.string({ unit: 'binary' }), async (batches, version) => {
      const [path, read] = [craft(headerOf({ version }), ...batches.map(batchOf)), []];
      await readBackup(path, (each) => void read.push(each));
      const plain = (all) => all.map(({ records }) => records.map((each) => ({ ...each, data: [...each.data] })));
      expect(plain(read)).toEqual(plain(batches));
      const records = batches.flatMap((each) => each.records).length;
      expect(await verify(path)).toMatchObject({ header: { version }, records });
    }),
    { seed: 1, numRuns: 25 },
  );
});

it('takes a part with any bytes changed under a right checksum, or says what is wrong with the file', async () => {
  const header = headerOf({ subscriptions: [{ consumer: 'subscription_default_a', filter: `${EVENTS}>` }] });
  const changes = fc.array(fc.tuple(fc.nat(), fc.nat(255)), { minLength: 1, maxLength: 3 });
  await fc.assert(
    fc.asyncProperty(batch, fc.nat(1), changes, async (fields, which, changes) => {
      const parts = [header, batchOf(fields)].map((part) => Buffer.from(part));
      for (const [at, byte] of changes) parts[which][at % parts[which].length] = byte;
      await verify(craft(...parts)).catch((error) => {
        expect(error).toMatchObject({ code: 'invalid', message: expect.stringMatching(/is damaged|upgrade Muster/) });
      });
    }),
    { seed: 1, numRuns: 75 },
  );
});

describe('a file is refused', () => {
  it('with any byte changed, cut off or added', async () => {
    const path = craft(headerOf({}), batchOf({ stream: resources.name, records: [{ key: KEY, deleted: true }] }));
    expect((await verify(path)).records).toBe(1);
    const whole = readFileSync(path);
    const flipped = (at) => Buffer.from(whole.map((byte, i) => (i === at ? byte ^ 1 : byte)));
    for (const bytes of [
      ...[...whole.keys()].flatMap((at) => [flipped(at), whole.subarray(0, at)]),
      Buffer.concat([whole, whole]),
    ]) {
      writeFileSync(path, bytes);
      await expect(verify(path)).rejects.toThrow(/is damaged|is no backup/);
    }
  });

  it('with records of a later format', async () => {
    await expect(verify(craft(headerOf({ storeFormat: 3 })))).rejects.toThrow('reads format 2; upgrade Muster');
  });

  it('with another stream', async () => {
    await expect(verify(craft(headerOf({}), batchOf({ stream: 'ORDERS' })))).rejects.toThrow('unknown stream "ORDERS"');
  });

  it('with more records in a part than memory should have to hold', async () => {
    const emptyRecords = Buffer.alloc(2 ** 20, Buffer.from([0x12, 0]));
    await expect(verify(craft(headerOf({}), emptyRecords))).rejects.toThrow('does not decode');
  });

  const NO_SUBJECTS = [
    'orders.1',
    ...['', 'a b', 'a\0', 'a..b', 'a.', '>.a', 'a'.repeat(5000)].map((end) => EVENTS + end),
  ];

  it.each([...NO_SUBJECTS, `${EVENTS}*.a`, `${EVENTS}>`].map((key) => ({ key })))(
    'with the key $key',
    async ({ key }) => {
      const path = craft(headerOf({}), batchOf({ stream: health.name, records: [{ key }] }));
      await expect(verify(path)).rejects.toThrow(/: .{1,80} is no key of/);
    },
  );

  it.each([
    { consumer: 'a.b', filter: '' },
    { consumer: `subscription_default_${'a'.repeat(255)}`, filter: '' },
    ...NO_SUBJECTS.map((filter) => ({ consumer: 'subscription_default_a', filter })),
  ])('with the subscription $consumer to $filter', async (subscription) => {
    await expect(verify(craft(headerOf({ subscriptions: [subscription] })))).rejects.toThrow('is no subscription');
  });
});
