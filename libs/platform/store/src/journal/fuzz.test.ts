import { JOURNAL_SUBJECT, JournalBatch } from '@muster/contracts';
import fc from 'fast-check';
import { expect, it, vi } from 'vitest';
import { decodeBatch } from './batch.ts';
import { JournalReader } from './reader.ts';

const EPOCH = 'e';
const entries = fc.array(fc.tuple(fc.string({ unit: 'grapheme' }), fc.uint8Array()), { maxLength: 4 });
const changes = fc.array(fc.tuple(fc.nat(), fc.nat(255)), { minLength: 1, maxLength: 3 });

const messageOf = (data, sequence = 1) => ({ key: JOURNAL_SUBJECT, sequence, time: 0, data });
const plain = (records) => records.map(({ key, sequence, data }) => [key, sequence, [...data]]);

function encode(first, pairs, projected = 0) {
  const [keys, records] = [0, 1].map((side) => pairs.map((pair) => pair[side]));
  return Buffer.from(JournalBatch.encode({ epoch: EPOCH, first, projected, keys, records }));
}

function change(bytes, edits) {
  for (const [at, byte] of edits) bytes[at % bytes.length] = byte;
  return bytes;
}

/** Each turns a batch's bytes into others. */
const damage = fc.oneof(
  changes.map((edits) => (bytes) => change(bytes, edits)),
  fc.nat().map((at) => (bytes) => bytes.subarray(0, at % bytes.length)),
  fc.uint8Array().map((more) => (bytes) => Buffer.concat([bytes, more])),
  fc.uint8Array().map((other) => () => other),
);
const firsts = fc.oneof(fc.nat(3), fc.maxSafeNat(), fc.constant(Number.MAX_SAFE_INTEGER));

it('reads back the records that were written, whatever they hold', () => {
  const holds = (first, pairs) => {
    const { batch, records } = decodeBatch({}, messageOf(encode(first, pairs)));
    expect(batch).toMatchObject({ epoch: EPOCH, first, last: first + pairs.length - 1 });
    expect(plain(records)).toEqual(pairs.map(([key, data], index) => [key, first + index, [...data]]));
  };
  fc.assert(fc.property(fc.integer({ min: 1, max: 2 ** 50 }), entries, holds), { seed: 1, numRuns: 200 });
});

it('takes any bytes for a batch whose sequences count up from 1 or more, or counts them as dropped', () => {
  const holds = (first, pairs, spoil) => {
    const drop = vi.fn();
    const decoded = decodeBatch({ drop }, messageOf(spoil(encode(first, pairs))));
    expect(drop).toHaveBeenCalledTimes(decoded ? 0 : 1);
    if (!decoded) return;
    const { batch, records } = decoded;
    expect(batch.first).toBeGreaterThan(0);
    expect(records.map(({ sequence }) => sequence - batch.first)).toEqual([...records.keys()]);
    expect(batch.last - batch.first + 1).toBe(records.length);
  };
  fc.assert(fc.property(firsts, entries, damage, holds), { seed: 1, numRuns: 2000 });
});

it('gives a watch no record past a gap, whichever messages are damaged, lost or repeated', () => {
  const message = fc.tuple(entries, fc.option(damage, { freq: 2 }), fc.constantFrom(0, 1, 1, 1, 1, 2));
  const holds = (messages) => {
    const take = (records) => {
      for (const { sequence } of records) {
        expect(sequence).toBeLessThanOrEqual(watch.position + 1);
        watch.position = Math.max(watch.position, sequence);
      }
    };
    const watch = { epoch: EPOCH, position: 0, noteWrite() {}, take };
    const reader = new JournalReader({ drop() {} }, watch);
    let [last, isWhole] = [0, true];
    try {
      for (const [index, [pairs, spoil, copies]] of messages.entries()) {
        const bytes = encode(last + 1, pairs);
        last += pairs.length;
        isWhole &&= spoil === null && copies > 0;
        for (const data of Array(copies).fill(spoil?.(bytes) ?? bytes)) reader.take(messageOf(data, index + 1));
      }
    } catch (error) {
      expect(error).toMatchObject({ code: 'unavailable', message: expect.stringContaining('broke off') });
    }
    if (isWhole) expect(watch.position).toBe(last);
    const held = reader.tail.records().map(({ sequence }) => sequence);
    expect(held).toEqual(held.map((_, index) => held[0] + index));
  };
  fc.assert(fc.property(fc.array(message, { maxLength: 6 }), holds), { seed: 1, numRuns: 1000 });
});
