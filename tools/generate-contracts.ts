// Generates libs/contracts/src/generated from proto/. protobufjs writes the wire code. Its messages keep defaults on
// a prototype and leave nested messages null, so this adds a type and a codec that give complete, plain objects.
// The messages' shapes, as data, are for the OpenAPI document.
import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import protobuf from 'protobufjs';

const output = 'libs/contracts/src/generated';
const files = readdirSync('proto/muster/v1').map((file) => `muster/v1/${file}`);

const scalars: Record<string, { type: string; read: (value: string) => string; zero: string } | undefined> = {
  string: { type: 'string', read: (value) => value, zero: "''" },
  bool: { type: 'boolean', read: (value) => value, zero: 'false' },
  bytes: { type: 'Uint8Array', read: (value) => value, zero: 'NO_BYTES' },
  double: { type: 'number', read: (value) => value, zero: '0' },
  int32: { type: 'number', read: (value) => value, zero: '0' },
  uint32: { type: 'number', read: (value) => value, zero: '0' },
  uint64: { type: 'number', read: (value) => `numberOf(${value})`, zero: '0' },
};

const isOptional = (field: protobuf.Field): boolean => field.partOf !== null;
const doc = (comment: string | null): string => (comment ? `/** ${comment.replaceAll('*/', '* /')} */\n` : '');

function declare(field: protobuf.Field): string {
  const item = scalars[field.type]?.type ?? field.type;
  const type = field.map ? `Readonly<Record<string, ${item}>>` : field.repeated ? `readonly ${item}[]` : item;
  return `${doc(field.comment)}readonly ${field.name}${isOptional(field) ? '?' : ''}: ${type};`;
}

function complete(field: protobuf.Field): string {
  const value = `m.${field.name}`;
  const scalar = scalars[field.type];
  const read = scalar?.read ?? ((of: string) => `create${field.type}(${of})`);
  if (field.map && !scalar) throw new Error(`${field.fullName}: a map's values must be scalars`);
  if (field.map) return `${value} ?? NO_ENTRIES`;
  if (field.repeated) return `${value}?.length ? ${value}.map((item) => ${read('item')}) : NO_ITEMS`;
  if (isOptional(field)) return `${value} == null ? undefined : ${read(value)}`;
  return read(`${value} ?? ${scalar?.zero ?? '{}'}`);
}

function generate({ name, comment, fieldsArray: fields }: protobuf.Type): string {
  return `
${doc(comment)}export interface ${name} {
${fields.map(declare).join('\n')}
}
function create${name}(${fields.length > 0 ? 'm' : '_'}: Draft<${name}> = {}): ${name} {
  return { ${fields.map((field) => `${field.name}: ${complete(field)}`).join(', ')} };
}
export const ${name}: Codec<${name}> = /* @__PURE__ */ codec(muster.v1.${name}, create${name});`;
}

function shapeOf({ comment, fieldsArray }: protobuf.Type): object {
  const prose = (text: string | null): string | undefined => text?.replaceAll('\n', ' ');
  const fields = fieldsArray.map((field) => ({
    name: field.name,
    type: field.type,
    form: field.map ? 'map' : field.repeated ? 'list' : isOptional(field) ? 'optional' : 'single',
    description: prose(field.comment),
  }));
  return { description: prose(comment), fields };
}

mkdirSync(output, { recursive: true });
const pbjs = createRequire(import.meta.url).resolve('protobufjs-cli/bin/pbjs');
const unused = ['create', 'verify', 'convert', 'delimited', 'typeurl', 'service', 'comments', 'beautify'];
const options = ['-t', 'static-module', '-w', 'esm', '-p', 'proto', ...unused.map((part) => `--no-${part}`)];
execFileSync(process.execPath, [pbjs, ...options, '-o', `${output}/wire.js`, ...files], { stdio: 'inherit' });

const root = new protobuf.Root();
root.resolvePath = (_origin, file) => `proto/${file}`;
await root.load(files, { alternateCommentMode: true });
const { nestedArray } = root.lookup('muster.v1') as protobuf.Namespace;
const types = nestedArray.filter((type) => type instanceof protobuf.Type);

writeFileSync(
  `${output}/wire.d.ts`,
  `import type { Wire } from '../codec.ts';
export const muster: { v1: Record<${types.map(({ name }) => `'${name}'`).join(' | ')}, Wire> };\n`,
);
writeFileSync(
  `${output}/messages.ts`,
  `import { codec, NO_BYTES, NO_ENTRIES, NO_ITEMS, numberOf, type Codec, type Draft } from '../codec.ts';
import { muster } from './wire.js';
${types.map(generate).join('\n')}\n`,
);
writeFileSync(
  `${output}/shapes.ts`,
  `export type MessageName = ${types.map(({ name }) => `'${name}'`).join(' | ')};
export interface FieldShape {
  readonly name: string;
  readonly type: string;
  readonly form: 'single' | 'optional' | 'list' | 'map';
  readonly description?: string;
}
export const shapes: Record<MessageName, { readonly description?: string; readonly fields: readonly FieldShape[] }> =
  ${JSON.stringify(Object.fromEntries(types.map((type) => [type.name, shapeOf(type)])))};\n`,
);
