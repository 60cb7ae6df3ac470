// The code for one message: its type, and functions that complete, write and read it. protobufjs's own generator keeps
// defaults on a prototype and leaves nested messages null, so each message would have to be copied once it is read.
import protobuf from 'protobufjs';

interface Scalar {
  readonly type: string;
  readonly zero: string;
  /** The method of the reader. That of the writer has the scalar's own name. */
  readonly read: string;
}

const scalars: Record<string, Scalar | undefined> = {
  string: { type: 'string', zero: "''", read: 'text' },
  bool: { type: 'boolean', zero: 'false', read: 'bool' },
  bytes: { type: 'Uint8Array', zero: 'NO_BYTES', read: 'bytes' },
  double: { type: 'number', zero: '0', read: 'double' },
  uint32: { type: 'number', zero: '0', read: 'uint32' },
  uint64: { type: 'number', zero: '0', read: 'number' },
};
const LENGTH_DELIMITED = 2;

export const formOf = (field: protobuf.Field): 'map' | 'list' | 'optional' | 'single' =>
  field.map ? 'map' : field.repeated ? 'list' : field.partOf ? 'optional' : 'single';

const wireTypeOf = ({ type }: protobuf.Field): number =>
  (protobuf.types.basic as Record<string, number | undefined>)[type] ?? LENGTH_DELIMITED;
/** A list of numbers is written as one run of bytes. */
const isPacked = (field: protobuf.Field): boolean => field.repeated && wireTypeOf(field) !== LENGTH_DELIMITED;
const tagOf = (field: protobuf.Field): number =>
  8 * field.id + (field.map || field.repeated ? LENGTH_DELIMITED : wireTypeOf(field));
/** Of the value in a map's entry. */
const valueTagOf = (field: protobuf.Field): number => 8 * 2 + wireTypeOf(field);
const doc = (comment: string | null): string => (comment ? `/** ${comment.replaceAll('*/', '* /')} */\n` : '');

function declare(field: protobuf.Field): string {
  const item = scalars[field.type]?.type ?? field.type;
  if (field.map && !scalars[field.type]) throw new Error(`${field.fullName}: a map's values must be scalars`);
  const declaration = {
    map: `: Readonly<Record<string, ${item}>>`,
    list: `: readonly ${item}[]`,
    optional: `?: ${item}`,
    single: `: ${item}`,
  }[formOf(field)];
  return `${doc(field.comment)}readonly ${field.name}${declaration};`;
}

function complete(field: protobuf.Field): string {
  const value = `m.${field.name}`;
  const scalar = scalars[field.type];
  const whole = (draft: string): string => (scalar ? draft : `create${field.type}(${draft})`);
  return {
    map: `${value} ?? NO_ENTRIES`,
    list: `${value}?.length ? ${value}.map((item) => ${whole('item')}) : NO_ITEMS`,
    optional: `${value} == null ? undefined : ${whole(value)}`,
    single: whole(`${value} ?? ${scalar?.zero ?? '{}'}`),
  }[formOf(field)];
}

function write(field: protobuf.Field): string {
  const { type } = field;
  const value = `m.${field.name}`;
  const tag = `w.uint32(${tagOf(field)})`;
  const one = (item: string): string =>
    scalars[type] ? `${tag}.${type}(${item});` : `write${type}(${tag}.fork(), ${item}).ldelim();`;
  if (isPacked(field))
    return `if (${value}.length) { ${tag}.fork(); for (const item of ${value}) w.${type}(item); w.ldelim(); }`;
  const entry = `${tag}.fork().uint32(10).string(key).uint32(${valueTagOf(field)}).${type}(item).ldelim();`;
  return {
    map: `for (const key in ${value}) { const item = ${value}[key]; if (item !== undefined) ${entry} }`,
    list: `for (const item of ${value}) ${one('item')}`,
    optional: `if (${value} !== undefined) ${one(value)}`,
    single: scalars[type] ? `if (${value}${type === 'bytes' ? '.length' : ''}) ${one(value)}` : one(value),
  }[formOf(field)];
}

function read(field: protobuf.Field): string {
  const value = `$${field.name}`;
  const scalar = scalars[field.type];
  // A message that comes twice is merged with the first.
  const one = scalar ? `r.${scalar.read}()` : `read${field.type}(r, r.end()${field.repeated ? '' : `, ${value}`})`;
  const next = {
    map: `r.entry(${value}, ${valueTagOf(field)}, (r) => ${one}, ${scalar?.zero ?? ''})`,
    list: `append(${value}, ${one})`,
    optional: one,
    single: one,
  }[formOf(field)];
  if (!isPacked(field)) return `case ${tagOf(field)}: ${value} = ${next}; break;`;
  return `case ${tagOf(field)}: { const last = r.end(); while (r.pos < last) ${value} = ${next}; r.requireEnd(last); break; }
case ${8 * field.id + wireTypeOf(field)}: ${value} = ${next}; break;`;
}

export function generateMessage({ name, comment, fieldsArray }: protobuf.Type): string {
  const each = (line: (field: protobuf.Field) => string, between = '\n'): string => fieldsArray.map(line).join(between);
  const message = fieldsArray.length > 0 ? 'm' : '_';
  const variables = each((field) => `${field.name}: $${field.name}`, ', ');
  const inOrder = fieldsArray.toSorted((a, b) => a.id - b.id);
  return `
${doc(comment)}export interface ${name} {
${each(declare)}
}
function create${name}(${message}: Draft<${name}> = {}): ${name} {
  return { ${each((field) => `${field.name}: ${complete(field)}`, ', ')} };
}
function write${name}(w: Writer, ${message}: ${name}): Writer {
${inOrder.map(write).join('\n')}
  return w;
}
const empty${name} = /* @__PURE__ */ create${name}();
function read${name}(r: Reader, end: number, earlier = empty${name}): ${name} {
  let { ${variables} } = earlier;
  while (r.pos < end) {
    const tag = r.tag();
    switch (tag) {
${each(read)}
      default: r.skipField(tag);
    }
  }
  r.requireEnd(end);
  return { ${variables} };
}
export const ${name}: Codec<${name}> = /* @__PURE__ */ codec(create${name}, write${name}, read${name});`;
}
