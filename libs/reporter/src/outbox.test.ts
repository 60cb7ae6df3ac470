import { Welcome } from '@muster/contracts';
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
