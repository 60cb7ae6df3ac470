import { Report, Welcome } from '@muster/contracts';
import { expect, it } from 'vitest';
import { Outbox } from './outbox.ts';

const result = (name, status) => ({ name, status, message: '' });
const assignments = [{ name: 'a' }, { name: 'b' }, { name: 'c', refusal: 'no group' }, { name: 'd', ignored: true }];
const open = () =>
  new Outbox(Welcome.create({ position: 7, assignments }), (name) => (name === 'b' ? [] : [result('up', 'passing')]));

it('starts with a complete report of the assigned workloads, with or without verdicts', () => {
  const outbox = open();
  outbox.add('a', result('up', 'passing'));
  expect(outbox.take()).toMatchObject({
    sequence: 1,
    position: 7,
    complete: true,
    workloads: [
      { name: 'a', results: [result('up', 'passing')] },
      { name: 'b', results: [] },
    ],
  });
  expect(outbox.isEmpty).toBe(true);
});

it('merges changes into the next report, and drops those of workloads that are not assigned', () => {
  const outbox = open();
  outbox.take();
  outbox.add('a', result('up', 'failing'));
  outbox.add('a', result('disk', 'warning'));
  outbox.add('a', result('up', 'passing'));
  outbox.add('c', result('up', 'failing'));
  expect(outbox.take()).toMatchObject({
    sequence: 2,
    complete: false,
    workloads: [{ name: 'a', results: [result('up', 'passing'), result('disk', 'warning')] }],
  });
});

it('goes on counting after a later welcome, whose report is complete and has its position', () => {
  const outbox = open();
  outbox.take();
  outbox.welcome(Welcome.create({ position: 9, assignments: [{ name: 'c' }] }));
  expect(outbox.take()).toMatchObject({ sequence: 2, position: 9, complete: true, workloads: [{ name: 'c' }] });
});

it('spreads what no message can hold over several reports, and loses nothing', () => {
  const names = Array.from({ length: 20 }, (_, i) => `w-${i}`);
  const results = Array.from({ length: 64 }, (_, i) => ({ ...result(`c-${i}`, 'failing'), message: '€'.repeat(1024) }));
  const outbox = new Outbox(Welcome.create({ assignments: names.map((name) => ({ name })) }), () => results);
  const reports = [outbox.take()];
  outbox.add('w-19', result('c-0', 'passing'));
  while (!outbox.isEmpty) reports.push(outbox.take());

  expect(Math.max(...reports.map((report) => Report.encode(report).length))).toBeLessThan(2 ** 20);
  const sent = reports.flatMap(({ workloads }) => workloads);
  expect(sent.map(({ name }) => name)).toEqual(names);
  expect(sent.at(-1).results).toEqual([result('c-0', 'passing'), ...results.slice(1)]);
});
