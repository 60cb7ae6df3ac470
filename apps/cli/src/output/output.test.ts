import { HealthEvent } from '@muster/contracts';
import { clean } from '@muster/platform/command';
import fc from 'fast-check';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { parse } from 'yaml';
import { eventLines } from './event-line.ts';
import { outline } from './outline.ts';
import { loadYaml, printList, toJson, toJsonLine } from './print.ts';
import { field, TextTable } from './table.ts';
import { span } from './values.ts';

const OBEYED = /(?!\n)[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/u;
const hostile = fc.string({ unit: fc.constantFrom(...'\x1b\x07\x00\x7f\x85\x9b\r\n\t\u202e\u2028\\"\': #-[aé😀') });
const columns = [
  field('NAME', 'name'),
  field('WHY', 'why', { prose: true }),
  field('STATE', 'state', { coloured: true }),
];

const { isTTY } = process.stdout;
afterEach(() => {
  process.stdout.isTTY = isTTY;
  vi.unstubAllEnvs();
});

describe("users' text", () => {
  it('is shown with escapes', () => {
    expect(clean('a\x1b[2Jb\r\nc\u202e é')).toBe('a\\u001b[2Jb c\\u202e é');
  });

  it('stays on its line, and holds nothing that a terminal obeys', () => {
    process.stdout.isTTY = false;
    const property = fc.property(hostile, (text) => {
      const lines = [
        ...new TextTable(columns).render([{ name: text, state: text, why: text }]),
        ...outline({ labels: { [text]: text }, command: [text], conditions: [{ type: text, message: text }] }, 0),
        eventLines()(HealthEvent.create({ workload: text, state: text, previousState: `${text}!`, reason: text })),
      ];
      expect(lines.join('')).not.toMatch(OBEYED);
      expect(lines.join('')).not.toContain('\n');
    });
    fc.assert(property, { seed: 1 });
  });

  it('keeps its value in JSON and YAML', async () => {
    const toYaml = await loadYaml();
    const property = fc.property(hostile, hostile, (key, text) => {
      const value = { [key]: [text] };
      const [json, line, yaml] = [toJson(value), toJsonLine(value), toYaml(value)];
      expect([JSON.parse(json), JSON.parse(line), parse(yaml)]).toEqual([value, value, value]);
      expect(json + line + yaml).not.toMatch(OBEYED);
    });
    fc.assert(property, { seed: 1, numRuns: 150 });
  });

  it.each([0, 1, 50, 51, 120])('is the same for a list of %i that is printed in parts', async (length) => {
    const list = { stale: ['x'], items: Array.from({ length }, (_, index) => ({ text: `items:\n${index}\n\n` })) };
    let printed = '';
    const write = vi.spyOn(process.stdout, 'write').mockImplementation((text) => Boolean((printed += text)));
    await printList('yaml', list)
      .then(() => printList('json', list))
      .finally(() => write.mockRestore());
    expect(printed).toBe(`${(await loadYaml())(list)}\n${toJson(list)}\n`);
  });

  it('stays text for a reader of YAML 1.1', async () => {
    const labels = { canary: 'no', at: '12:30' };
    expect(parse((await loadYaml())(labels), { version: '1.1' })).toEqual(labels);
  });
});

describe('a table', () => {
  const items = [
    { name: 'web-10', state: 'unready', why: 'x'.repeat(50) },
    { name: 'db', state: '' },
  ];

  it('lines up, marks empty cells, and ends with the prose, cut to fit', () => {
    process.stdout.isTTY = false;
    const table = new TextTable(columns, { room: 50 });
    expect(table.render(items)).toEqual([
      'NAME     STATE     WHY',
      `web-10   unready   ${'x'.repeat(30)}…`,
      'db       -',
    ]);
    expect(table.row({ name: 'a', state: 'dead', why: 'late' })).toBe('a        dead      late');
  });

  it('cuts nothing when it is wide', () => {
    expect(new TextTable(columns, { room: 50, wide: true }).render(items)[1]).toContain('x'.repeat(50));
  });

  it.each([
    { name: 'has colour on a terminal', terminal: true, want: 'a      \x1b[31mdead\x1b[39m' },
    { name: 'has none in a pipe', terminal: false, want: 'a      dead' },
    { name: 'has none with NO_COLOR', terminal: true, noColour: '1', want: 'a      dead' },
    { name: 'has none on a dumb terminal', terminal: true, term: 'dumb', want: 'a      dead' },
  ])('$name', ({ terminal, noColour, term = 'xterm', want }) => {
    process.stdout.isTTY = terminal;
    vi.stubEnv('NO_COLOR', noColour).stubEnv('TERM', term);
    expect(new TextTable(columns).row({ name: 'a', state: 'dead' })).toBe(want);
  });
});

it("an event's line has the time, the workload, both states and the reason", () => {
  process.stdout.isTTY = false;
  const time = new Date(2030, 0, 5, 9, 8, 7, 6).toISOString();
  const event = { namespace: 'shop', workload: 'web-1', time, state: 'unready', reason: 'ready: HTTP 503' };
  expect(eventLines()(HealthEvent.create({ ...event, previousState: 'healthy' }))).toBe(
    '09:08:07.006  shop/web-1                unready      was healthy      ready: HTTP 503',
  );
});

it("says in an event's line that the workload has changed its mesh", () => {
  const line = eventLines();
  const notes = ['a/m', 'b/m', 'b/m', ''].map((mesh) => /\(.*/.exec(line(HealthEvent.create({ uid: 'u', mesh })))?.[0]);
  expect(notes).toEqual([undefined, '(now in the mesh b/m)', undefined, '(left the mesh b/m)']);
});

it.each([
  [-500, '0s'],
  [59_999, '59s'],
  [60_000, '1m'],
  [312_000, '5m12s'],
  [612_000, '10m'],
  [5_400_000, '1h30m'],
  [187_200_000, '2d4h'],
])('%i ms reads as %s', (ms, want) => {
  expect(span(ms)).toBe(want);
});
