import { EventFilter, HealthEvent, Namespace, Remediation } from '@muster/contracts';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { formatOf } from './formats.ts';
import { HoldDown } from './hold-down.ts';
import { isWanted, missed } from './notice.ts';
import { health, membership, repair } from './topics.ts';

function change(draft = {}, sequence = 1, time = 0) {
  const usual = { namespace: 'shop', service: 'web', workload: 'web-1', labels: { app: 'web' } };
  const event = HealthEvent.create({ ...usual, state: 'dead', previousState: 'healthy', ...draft });
  const [news] = health.newsOf(undefined, event);
  return { ...health.originOf(event), ...news, topic: 'health', id: `id-${sequence}`, sequence, time };
}

it.each([
  ['everything of its own namespace', {}, change(), true],
  ['nothing of another', {}, change({ namespace: 'bank' }), false],
  ['a namespace that it names', { namespaces: ['bank'] }, change({ namespace: 'bank' }), true],
  ['not its own, if it names only others', { namespaces: ['bank'] }, change(), false],
  ['any namespace with *', { namespaces: ['*'] }, change({ namespace: 'bank' }), true],
  ['no other type', { types: ['repair'] }, change(), false],
  ['no other service', { services: ['db'] }, change(), false],
  ['no workload without a service, if it names one', { services: ['web'] }, change({ service: '' }), false],
  ['matching labels', { selector: { matchLabels: { app: 'web' } } }, change(), true],
  ['no other labels', { selector: { matchLabels: { app: 'db' } } }, change(), false],
  ['entering a state', { states: ['dead'] }, change(), true],
  ['leaving a state', { states: ['healthy'] }, change(), true],
  ['no other state', { states: ['unready'] }, change(), false],
  ['a gap in everything', { types: ['repair'], services: ['db'], states: ['dead'] }, missed('why'), true],
  ["no gap in another's namespace", {}, { ...missed('why'), namespace: 'bank' }, false],
])('a filter takes %s', (_name, filter, notice, wanted) => {
  expect(isWanted(EventFilter.create(filter), 'shop', notice)).toBe(wanted);
});

const verbs = (news) => news.map(({ type }) => type.split('.').at(-1));
const inMesh = (mesh) => Namespace.create({ metadata: { name: 'shop' }, status: { mesh } });

it.each([
  ['joining', inMesh(''), inMesh('a/a'), ['joined']],
  ['moving', inMesh('a/a'), inMesh('b/b'), ['left', 'joined']],
  ['being deleted', inMesh('a/a'), undefined, ['left']],
  ['staying', inMesh('a/a'), inMesh('a/a'), []],
  ['being made in no mesh', undefined, inMesh(''), []],
])('a namespace tells of %s', (_name, previous, current, wanted) => {
  expect(verbs(membership.newsOf(previous, current))).toEqual(wanted);
});

const at = (step, outcome = '') => Remediation.create({ status: { outcome, steps: Array(step).fill({}) } });

it.each([
  ['its start', undefined, at(0), ['started']],
  ['nothing at its first step', at(0), at(1), []],
  ['a further step', at(1), at(2), ['escalated']],
  ['nothing within a step', at(2), at(2), []],
  ['its end', at(2), at(2, 'failed'), ['ended']],
  ['only the end of a dry run', undefined, at(0, 'dry-run'), ['ended']],
  ['nothing when it is pruned', at(2, 'failed'), undefined, []],
])('a repair tells of %s', (_name, previous, current, wanted) => {
  expect(verbs(repair.newsOf(previous, current))).toEqual(wanted);
});

describe('a hold-down', () => {
  it('sends the latest state once its time is up, even one outside the filter', () => {
    const hold = new HoldDown(100, ({ states }) => states.includes('dead'));
    expect(hold.take(change({}, 1, 1000))).toEqual([]);
    expect(hold.take(change({ state: 'healthy', previousState: 'unready' }, 2, 1099))).toEqual([]);
    expect(hold.release(1099)).toEqual([]);
    expect(hold.release(1100)).toMatchObject([{ id: 'id-2', sequence: 1, changes: 2, data: { state: 'healthy' } }]);
    expect(hold.next).toBeUndefined();
  });

  it('lets the oldest go when it holds too many', () => {
    const hold = new HoldDown(100, () => true, 2);
    const sent = ['a', 'b', 'c', 'd'].flatMap((workload, i) => hold.take(change({ workload }, i)));
    expect(sent.map(({ subject }) => subject)).toEqual(['workloads/a']);
  });

  it('accounts for every change, in order, with one message for each workload and stretch', () => {
    const steps = fc.array(fc.tuple(fc.constantFrom('a', 'b', 'c'), fc.nat(60)), { maxLength: 60 });
    const property = fc.property(steps, (list) => {
      let time = 0;
      const notices = list.map(([workload, pause], i) => change({ workload }, i, (time += pause)));
      const hold = new HoldDown(100, () => true);
      const sent = [...notices.flatMap((notice) => hold.take(notice)), ...hold.release(Infinity)];
      expect(sent.reduce((sum, { changes = 1 }) => sum + changes, 0)).toBe(notices.length);
      for (const { subject } of notices) {
        const own = sent.filter((notice) => notice.subject === subject);
        expect(own.at(-1).id).toBe(notices.findLast((notice) => notice.subject === subject).id);
        const starts = own.map(({ sequence }) => notices[sequence].time);
        expect(starts.slice(1).filter((start, i) => start - starts[i] < 100)).toEqual([]);
      }
    });
    fc.assert(property, { seed: 1 });
  });
});

describe('Slack text', () => {
  const slack = formatOf('slack');

  it('mentions nobody, links nothing and stays on one line', () => {
    expect(slack.render(change({ reason: '<!channel> @here\n<https://example.com|a&b> *x*' })).body).toMatchObject({
      text: 'shop/web-1 is dead (was healthy): &lt;!channel&gt; @\u200bhere &lt;https://example.com|a&amp;b&gt; *x*',
      mrkdwn: false,
    });
  });

  it('is cut between characters', () => {
    for (const start of ['', 'x']) {
      const { text } = slack.render(change({ reason: start + '😀'.repeat(900) })).body;
      expect(text).toMatch(/^.{400,600}😀…$/u);
    }
  });

  it('leaves out a change that keeps the state', () => {
    expect(slack.shows(change({ previousState: 'dead' }))).toBe(false);
  });
});
