// Generates libs/contracts/src/generated from proto/: the messages' code, and their shapes for the OpenAPI document.
import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import protobuf from 'protobufjs';
import { formOf, generateMessage } from './contracts/messages.ts';

const output = 'libs/contracts/src/generated';
const files = readdirSync('proto/muster/v1').map((file) => `muster/v1/${file}`);

function shapeOf({ comment, fieldsArray }: protobuf.Type): object {
  const prose = (text: string | null): string | undefined => text?.replaceAll('\n', ' ');
  const fields = fieldsArray.map((field) => ({
    name: field.name,
    type: field.type,
    form: formOf(field),
    description: prose(field.comment),
  }));
  return { description: prose(comment), fields };
}

mkdirSync(output, { recursive: true });

const root = new protobuf.Root();
root.resolvePath = (_origin, file) => `proto/${file}`;
await root.load(files, { alternateCommentMode: true });
const { nestedArray } = root.lookup('muster.v1') as protobuf.Namespace;
const types = nestedArray.filter((type) => type instanceof protobuf.Type);

writeFileSync(
  `${output}/messages.ts`,
  `import { codec, type Codec, type Draft } from '../codec.ts';
import { append, NO_BYTES, NO_ENTRIES, NO_ITEMS, type Reader, type Writer } from '../wire.ts';
${types.map(generateMessage).join('\n')}\n`,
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
