import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { stringify } from 'yaml';
import * as z from 'zod';
import { fields, formatProblem, LARGEST_FILE_BYTES, LARGEST_MANIFESTS_BYTES, readDocuments } from './index.ts';
import { entries, native, read } from './test/documents.ts';

const HEAD = 'apiVersion: muster.dev/v1\nkind: Workload\nmetadata: {name: web-1}\n';

const CLEAN = `apiVersion: muster.dev/v1
kind: Workload
metadata:
  name: web-1
  labels: {version: "1.10", canary: "False", "80": "007", empty: ""}
  annotations:
    owner: Zoë 運用 🚀
    note: |
      two
      lines
spec:
  ports: {http: 8080}
  cleanupAfter: 1m30s
  checks:
    - {name: a, periodSeconds: 2, tcpSocket: {port: http}}
    - {name: b, periodSeconds: 2, tcpSocket: {port: 8080}}
`;

const OBJECT = native(
  'Workload',
  {
    ports: { http: 8080 },
    cleanupAfter: '1m30s',
    checks: [
      { name: 'a', periodSeconds: 2, tcpSocket: { port: 'http' } },
      { name: 'b', periodSeconds: 2, tcpSocket: { port: 8080 } },
    ],
  },
  {
    labels: { version: '1.10', canary: 'False', 80: '007', empty: '' },
    annotations: { owner: 'Zoë 運用 🚀', note: 'two\nlines\n' },
  },
);

const utf16 = (text) => Buffer.from(text, 'utf16le');
const json = (value) => JSON.stringify(value, null, '\t');
const asItem = (text) => `- ${text.replaceAll('\n', '\n  ')}`;

describe('a file gives the same result as a clean one', () => {
  it.each([
    ['with a byte-order mark', `\uFEFF${CLEAN}`],
    ['with a byte-order mark where another file was appended', `# first\n---\n\uFEFF${CLEAN}`],
    ['in UTF-16 LE', utf16(`\uFEFF${CLEAN}`)],
    ['in UTF-16 BE', utf16(`\uFEFF${CLEAN}`).swap16()],
    ['in UTF-16 LE without a mark', utf16(CLEAN)],
    ['in UTF-16 BE without a mark', utf16(CLEAN).swap16()],
    ['with CRLF', CLEAN.replaceAll('\n', '\r\n')],
    ['with comments and empty documents', `---\n# Source: chart/a.yaml\n---\n\n---\n${CLEAN}...\n---\n# end\n`],
    ['with a YAML 1.1 directive', `%YAML 1.1\n---\n${CLEAN}`],
    ['as a List', `apiVersion: v1\nkind: List\nmetadata: {resourceVersion: ""}\nitems:\n${asItem(CLEAN)}`],
    ['as JSON indented with tabs', json(OBJECT)],
    ['as a JSON array', json([OBJECT])],
    ['as the list that muster get prints', json({ items: [OBJECT] })],
    [
      "as a list from Kubernetes' API",
      json({
        apiVersion: 'muster.dev/v1',
        kind: 'WorkloadList',
        items: [{ metadata: OBJECT.metadata, spec: OBJECT.spec }],
      }),
    ],
    [
      'with anchors and a merge key',
      CLEAN.replace('http: 8080', 'http: &port 8080')
        .replace('- {name: a', '- &base {name: a')
        .replace(/\{name: b.*/, '{name: b, <<: *base, tcpSocket: {port: *port}}'),
    ],
    [
      'with several merged maps, of which the first wins',
      CLEAN.replace('name: b, periodSeconds: 2', '<<: [{name: b}, {name: c, periodSeconds: 2}]'),
    ],
    ['with unquoted numbers and booleans for text', CLEAN.replaceAll('"', '')],
    ['with a quoted port number', CLEAN.replace('port: 8080', 'port: "8080"')],
    ['with a duration in seconds', CLEAN.replace('1m30s', '90s')],
    ['with a duration as a fraction', CLEAN.replace('1m30s', '1.5m')],
    ['with fields that have no value', `${CLEAN}  tags:\n  weight: null\n  service: ""\n  reporting: ""\nstatus:\n`],
    [
      'as kubectl prints it',
      CLEAN.replace(
        '  annotations:\n',
        `  uid: 0b0c\n  generation: 4\n  creationTimestamp: null\n  finalizers: [a]
  managedFields: [{manager: kubectl, fieldsV1: {"f:spec": {.: {}}}}]
  annotations:\n    kubectl.kubernetes.io/last-applied-configuration: '{"kind": "Workload"}'\n`,
      ) + 'status: {managedBy: someone, agent: vm-1, conditions: [{type: Ready, status: False}]}\n',
    ],
  ])('%s', (_name, content) => {
    const { resources, errors, warnings } = read(content);
    expect({ errors, warnings }).toEqual({ errors: [], warnings: [] });
    expect(resources).toHaveLength(1);
    expect(resources[0].metadata).toMatchObject(OBJECT.metadata);
    expect(resources).toEqual(read(CLEAN).resources);
  });
});

it.each(['', '# nothing\n', '---\n---\n', 'kind: List\nitems: []', 'kind: List\nitems:'])(
  '%j holds nothing',
  (text) => {
    expect(read(text)).toMatchObject({ manifests: [], errors: [], notes: [] });
  },
);

it('lets one anchor serve as a number and as text', () => {
  const [{ spec }] = read(`${HEAD}spec: {ports: {http: &p 0x50}, tags: [*p]}`).resources;
  expect(spec).toMatchObject({ ports: { http: 80 }, tags: ['0x50'] });
});

it('gives each manifest its place and its resourceVersion', () => {
  const second = CLEAN.replace('name: web-1', 'name: web-2\n  resourceVersion: 17');
  const { manifests } = read(`# one\n${HEAD}spec: {}\n---\nkind: List\nitems:\n${asItem(second)}`);
  expect(manifests.map(({ place, resourceVersion }) => [place, resourceVersion])).toEqual([
    [{ file: 'f.yaml', line: 2 }, undefined],
    [{ file: 'f.yaml', line: 9 }, '17'],
  ]);
});

describe('an error names the file, the line and the cause', () => {
  it.each([
    ['a tab', `${HEAD}spec:\n\tservice: web\n`, '5: is indented with a tab'],
    ['a repeated key', `${HEAD}spec:\n  service: a\n  service: b\n`, '6: spec.service: is repeated from line 5'],
    ['a key repeated in JSON', '{"kind": "a",\n"kind": "b"}', '2: kind: is repeated from line 1'],
    [
      'a duration in words',
      `${HEAD}spec:\n  cleanupAfter: 5 minutes`,
      '5: spec.cleanupAfter: "5 minutes" is not a duration; write 5m',
    ],
    [
      'a duration without a unit',
      `${HEAD}spec:\n  cleanupAfter: 30`,
      '5: spec.cleanupAfter: "30" is not a duration; add a unit, as in 30s',
    ],
    [
      'a duration in days',
      `${HEAD}spec:\n  cleanupAfter: 2d`,
      '5: spec.cleanupAfter: "2d" is not a duration; write 48h',
    ],
    ['yes for a boolean', `${HEAD}spec:\n  failOpen: yes`, '5: spec.failOpen: is the text "yes"; write true or false'],
    ['uneven indentation', `${HEAD}spec:\n    service: a\n  network: b\n`, '6: is not valid YAML or JSON'],
    [
      'an open quote',
      `${HEAD}spec:\n  service: "a\n  network: b\n  weight: 1\n`,
      '5: is not valid YAML or JSON (Missing closing',
    ],
    ['a colon without a space', `${HEAD}spec:\n  service:a\n  network: b\n`, '5: has a key without ": "'],
    ['a no-break space', `${HEAD}spec:\n  service:\u00a0a\n  network: b\n`, '5: has a no-break space'],
    ['a Markdown fence', `\`\`\`yaml\n${HEAD}\`\`\`\n`, '1: has the fence of a Markdown block'],
    ['a comment in JSON', `// mine\n${json(OBJECT)}`, '1: has a comment that YAML and JSON do not allow'],
    ['a template', `${HEAD}spec:\n  service: {{ .Values.name }}\n`, '5: spec.service: has a key that is not text'],
    ['a custom tag', `${HEAD}spec:\n  service: !Ref name\n`, '5: has a !tag'],
    ['an alias without an anchor', `${HEAD}spec:\n  ports: *ports\n`, '5: spec.ports: "*ports" refers to no anchor'],
    ['an alias inside its anchor', `${HEAD}spec: &a\n  ports: *a\n`, '5: spec.ports: "*a" refers to no anchor'],
    ['a merge of text', `${HEAD}spec:\n  <<: base\n`, '5: spec["<<"]: can merge only maps'],
    [
      'a fault in a merged map',
      `${HEAD}status: &a\n  weight: -1\nspec:\n  <<: *a\n`,
      '5: spec.weight: is -1; write at least 0',
    ],
    ['a missing field', `${HEAD}spec:\n  checks:\n    - ttl: 1s\n`, '6: spec.checks[0].name: is missing; add it'],
    [
      'a misspelt field with no value',
      `${HEAD}spec:\n  tgas:\n`,
      '5: spec.tgas: is not a known field; did you mean tags?',
    ],
    ['a port with no value', `${HEAD}spec:\n  ports:\n    http:\n`, '6: spec.ports.http: is empty; write a number'],
    [
      'an item of a List',
      `kind: List\nitems:\n${asItem(`${HEAD}spec: {weight: x}`)}`,
      '6: spec.weight: is the text "x"',
    ],
    [
      'a resource that comes twice',
      `${HEAD}spec: {}\n---\n${HEAD}spec: {}`,
      '6: metadata.name: the Workload web-1 is already on line 1',
    ],
    ['prose', '\nHello there\n', '2: is the text "Hello there", not a manifest'],
    ['Latin-1', Buffer.from(`${HEAD}# Zoë\n`, 'latin1'), '4: holds bytes that are not UTF-8; save the file as UTF-8'],
    ['a binary file', Buffer.from('PK\x03\x04\0\0'), '1: is not text'],
  ])('%s', (_name, content, start) => {
    expect(read(content).errors).toEqual([expect.stringContaining(`f.yaml:${start}`)]);
  });
});

it('finds all errors of a file at once, and still reads its sound documents', () => {
  const { errors, resources } = read(
    [`${HEAD}spec:\n  adress: a\n  weight: heavy\n  service: we!b\n`, 'a:\n\tb: c\n', `${HEAD}spec: {}\n`].join(
      '---\n',
    ),
  );
  expect(errors.map((error) => error.split(':')[1])).toEqual(['5', '6', '7', '10']);
  expect(resources).toHaveLength(1);
});

describe('a list that is too long to be parsed whole', () => {
  const filler = `"]}, # '\\\n- x\n---\n${'x'.repeat(30_000)}`;
  const items = ['a', 'b', 'c'].map((name) => native('Workload', { weight: 1 }, { name, annotations: { filler } }));
  const yaml = (value, options?) => stringify(value, { aliasDuplicateObjects: false, lineWidth: 0, ...options });
  const untyped = items.map(({ metadata, spec }) => ({ metadata, spec }));
  const forms = [
    ['as muster get prints it', yaml({ stale: [{ service: 'a' }], items })],
    ['as kubectl prints it', yaml({ apiVersion: 'v1', items, kind: 'List' }, { indentSeq: false })],
    ['with its type after its items', yaml({ items: untyped, kind: 'WorkloadList', apiVersion: 'muster.dev/v1' })],
    ['bare, with comments', `# a\n---\n${yaml(items).replaceAll('\n- api', '\n# - b\n\n- api')}...\n`],
    ['in flow style', yaml({ items }, { collectionStyle: 'flow' }).replace('[', "[ # it's [,\n")],
    ['as JSON', json({ stale: [{ items: [] }], items })],
    ['as a JSON array on one line', JSON.stringify(items)],
  ];
  const lineOf = (text, offset) => text.slice(0, offset).split('\n').length;

  it.each(forms)('is read %s', (_name, text) => {
    const { resources, errors } = read(text);
    expect(errors).toEqual([]);
    expect(resources).toEqual(items.flatMap((item) => read(json(item)).resources));
  });

  it.each(forms)('has the line of an error %s', (_name, text) => {
    const at = text.lastIndexOf('weight');
    const { errors } = read(`${text.slice(0, at)}wieght${text.slice(at + 'weight'.length)}`);
    expect(errors).toEqual([`f.yaml:${lineOf(text, at)}: spec.wieght: is not a known field; did you mean weight?`]);
  });

  it('has the line of an error after it', () => {
    const text = `${yaml({ items })}items: []`;
    expect(read(text).errors).toEqual([expect.stringContaining(`:${lineOf(text, Infinity)}: items: is repeated`)]);
  });

  it('shares anchors among its items', () => {
    const text = yaml(items).replace('weight: 1', 'weight: &w 7').replaceAll('weight: 1', 'weight: *w');
    expect(read(text).resources.map(({ spec }) => spec.weight)).toEqual([7, 7, 7]);
  });

  it('stays in the field of any other document', () => {
    const text = yaml({ workloads: items, name: 'vm-1' });
    const seen = [];
    readDocuments(Buffer.from(text), { file: 'f.yaml' }, z.unknown(), (value, blame) =>
      seen.push(value, blame(['workloads', 2, 'spec', 'weight'], '').line, blame(['name'], '').line),
    );
    const lines = ['weight', 'name'].map((key) => lineOf(text, text.lastIndexOf(key)));
    expect(seen).toEqual([{ workloads: items, name: 'vm-1' }, ...lines]);
  });
});

describe('a hostile file is refused', () => {
  /** Line breaks are the tokens that cost the test least. */
  const LARGE = `{${'\n'.repeat(2e5)}  }`;
  const levels = (make) => Array.from({ length: 30 }, (_, i) => `a${i + 1}: &a${i + 1} ${make(`*a${i}`)}\n`).join('');

  it.each([
    ['one that is too large', Buffer.alloc(LARGEST_MANIFESTS_BYTES + 1), 'is larger than 384 MiB'],
    ['deep brackets', '['.repeat(1e6), 'is nested more than 100 levels deep'],
    ['deep lists', '- '.repeat(1e6), 'is nested more than 100 levels deep'],
    ['an alias bomb', `a0: &a0 x\n${levels((alias) => `[${Array(9).fill(alias)}]`)}`, 'has aliases that expand'],
    ['a merge bomb', `a0: &a0 {x: y}\n${levels((a) => `{l: {<<: ${a}}, r: {<<: ${a}}}`)}`, 'has aliases that expand'],
    ['aliases of a long text', `a: &a ${'x'.repeat(1e5)}\nb: [${Array(100).fill('*a')}]`, 'has aliases that expand'],
    ['an endless list', `[${'1,'.repeat(1e6)}]`, 'more than 250000 documents or items'],
    ['one item too many', `items:\n${'- 1\n'.repeat(250_001)}`, 'more than 250000 documents or items'],
    ['endless workloads', `workloads:\n${'- name: a\n'.repeat(10_001)}`, 'give an agent at most 1000'],
    ['an endless field', `spec: {tags: [${LARGE}, ${LARGE}]}`, 'an object of more than 250000 tokens'],
    ['an endless text', `a: ${'x'.repeat(LARGEST_FILE_BYTES)}`, 'an object of more than 8 MiB'],
    ['large documents with errors', `--- {a: ${'x'.repeat(1e5)}}\n`.repeat(9), 'mend these first'],
    [
      'one document too many, before any is read',
      `1\n${'--- 1\n'.repeat(250_000)}`,
      ':250001: has more than 250000 documents',
    ],
    ['endless stray brackets', ']'.repeat(1e6), 'is not YAML or JSON'],
    ['endless errors', '--- 1\n'.repeat(50_000), 'has too many errors'],
    ['endless unknown fields', json(native('Workload', entries(5000, 1))), 'has too many errors'],
  ])('%s', (_name, content, cause) => {
    const { errors, manifests } = read(content);
    expect(manifests).toEqual([]);
    expect(errors.at(-1)).toContain(cause);
    expect(errors.length).toBeLessThanOrEqual(1001);
  });
});

it('reads any edit of a file to a result or to errors with a line, each printable', () => {
  const piece = fc.oneof(
    fc.string({ unit: 'binary', maxLength: 3 }),
    fc.constantFrom(...'\t\n:-[]{}&*!|>"\'#%?,\x1b', '<<: '),
  );
  const edit = fc.tuple(fc.nat(CLEAN.length), fc.nat(5), piece);
  fc.assert(
    fc.property(fc.array(edit, { minLength: 1, maxLength: 4 }), (edits) => {
      const text = edits.reduce((t, [at, cut, insert]) => t.slice(0, at) + insert + t.slice(at + cut), CLEAN);
      const { manifests, errors, notes } = read(text);
      expect(manifests.length + errors.length + notes.length).toBeGreaterThan(0);
      for (const error of errors) expect(error).toMatch(/^f\.yaml:[1-9]\d*: \P{Cc}+; \P{Cc}+$/u);
    }),
    { seed: 1, numRuns: 250 },
  );
});

describe('readDocuments', () => {
  const schema = z.strictObject({
    name: fields.name,
    url: z.url().optional(),
    retries: z.int().positive().default(3),
    status: z.enum(['True', 'False']).optional(),
    workloads: z
      .array(
        z.union([
          z.strictObject({ group: fields.name, labels: fields.labels.optional() }),
          z.strictObject({ workload: fields.name, checks: fields.checks }),
        ]),
      )
      .optional(),
  });

  function readOwn(text) {
    const values = [];
    const errors = readDocuments(Buffer.from(text), { file: 'agent.yaml' }, schema, (value) => values.push(value));
    return { values, errors: errors.map(formatProblem) };
  }

  it('gives the output for each document, as forgivingly as for manifests', () => {
    expect(
      readOwn('\uFEFFname: 1.10\r\nstatus: False\r\nretries:\r\n---\r\n---\r\nname: b\r\nworkloads: [{group: 7}]'),
    ).toEqual({
      errors: [],
      values: [
        { name: '1.10', status: 'False', retries: 3 },
        { name: 'b', retries: 3, workloads: [{ group: '7' }] },
      ],
    });
  });

  it('lets the caller place problems of its own in the documents that conform', () => {
    const blamed = [];
    readDocuments(
      Buffer.from('name: A\n---\nretries: 1\nname: b\n'),
      { file: 'agent.yaml' },
      schema,
      ({ name }, blame) => blamed.push(formatProblem(blame(['name'], `${name} is taken`))),
    );
    expect(blamed).toEqual(['agent.yaml:4: name: b is taken']);
  });

  it.each([
    ['url: nowhere', 'url: is the text "nowhere"; write a valid url'],
    ['retries: 0', 'retries: is 0; write more than 0'],
    ['workloads: [web]', 'workloads[0]: is the text "web"; write a map, as in {key: value}'],
    ['workloads: [{group: a, lables: {}}]', 'workloads[0].lables: is not a known field; did you mean labels?'],
    ['workloads: [{workload: a, checks: [{name: b}]}]', 'workloads[0].checks[0]: has no handler'],
  ])('words the fault in %s', (line, error) => {
    expect(readOwn(`name: a\n${line}`)).toEqual({
      values: [],
      errors: [expect.stringContaining(`agent.yaml:2: ${error}`)],
    });
  });
});
