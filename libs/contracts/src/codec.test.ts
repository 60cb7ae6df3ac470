import { readdirSync } from 'node:fs';
import fc from 'fast-check';
import protobuf from 'protobufjs';
import { expect, it } from 'vitest';
import * as codecs from './generated/messages.ts';

const { HealthEvent, Heartbeat, Report } = codecs;
const root = new protobuf.Root();
root.resolvePath = (_origin, file) => `proto/${file}`;
root.loadSync(readdirSync('proto/muster/v1').map((file) => `muster/v1/${file}`)).resolveAll();
const types = root.lookup('muster.v1').nestedArray;

const text = fc.oneof(fc.string(), fc.string({ unit: 'grapheme' }), fc.string({ minLength: 120, maxLength: 140 }));
const scalars = {
  string: text,
  bool: fc.boolean(),
  bytes: fc.uint8Array({ minLength: 1 }).map((bytes) => Buffer.from(bytes)),
  double: fc.double({ noNaN: true }).map((value) => value + 0),
  uint32: fc.nat(2 ** 32 - 1),
  uint64: fc.maxSafeNat(),
};

function drafts({ fieldsArray }) {
  const valuesOf = ({ type, resolvedType, map, repeated }) => {
    const one = scalars[type] ?? drafts(resolvedType);
    if (map) return fc.dictionary(text, one, { maxKeys: 2, noNullPrototype: true });
    return repeated ? fc.array(one, { maxLength: 2 }) : one;
  };
  return fc.record(Object.fromEntries(fieldsArray.map((field) => [field.name, valuesOf(field)])), { requiredKeys: [] });
}

it.each(types)("reads and writes $name as protobufjs's own code does", (type) => {
  const codec = codecs[type.name];
  const agrees = (draft) => {
    const message = codec.create(draft);
    expect(codec.decode(type.encode(message).finish())).toEqual(message);
    expect(codec.create(type.toObject(type.decode(codec.encode(message)), { longs: Number }))).toEqual(message);
  };
  fc.assert(fc.property(drafts(type), agrees), { seed: 1, numRuns: 8 });
});

it('skips fields that it does not know, or that have another type', () => {
  const strangers = new protobuf.Writer().uint32(8).uint32(7).uint32(802).string('new').uint32(809).double(1).finish();
  const event = HealthEvent.create({ namespace: 'a', revision: 2 });
  expect(HealthEvent.decode(Buffer.concat([strangers, HealthEvent.encode(event), strangers]))).toEqual(event);
});

it('merges a message that comes twice', () => {
  const halves = [{ epoch: 'e' }, { number: 3 }].map((session) => Heartbeat.encode(Heartbeat.create({ session })));
  expect(Heartbeat.decode(Buffer.concat(halves)).session).toEqual({ epoch: 'e', number: 3 });
  expect(Heartbeat.decode(new Uint8Array())).toEqual(Heartbeat.create());
});

it('takes __proto__ for a key like any other', () => {
  const labels = JSON.parse('{"a": "1", "__proto__": "2", "b": "3"}');
  const decoded = HealthEvent.decode(HealthEvent.encode(HealthEvent.create({ labels })));
  expect(Object.entries(decoded.labels)).toEqual(Object.entries(labels));
});

it.each([
  ['text that is cut short', [0x0a, 0x05, 0x0a, 0x03, 0x61]],
  ['text that is not UTF-8', [0x0a, 0x03, 0x0a, 0x01, 0xff]],
  ['a field that is longer than its message', [0x0a, 0x02, 0x0a, 0x02, 0x61, 0x61]],
  ['a number with no end', [0x0a, 0x0c, 0x10, ...Array(11).fill(0x80)]],
  ['field 0', [0x00, 0x00]],
])('refuses %s', (_name, bytes) => {
  expect(() => Report.decode(Uint8Array.from(bytes))).toThrow();
});
