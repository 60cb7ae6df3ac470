import { HealthEvent, RemediationPolicy } from '@muster/contracts';
import { formatTime, HOUR } from '@muster/contracts/core';
import { plannerFor } from '@muster/domain/remediation';
import { expect, it } from 'vitest';
import { Dependencies, DependencyGraph, findingsOn } from './index.ts';
import { policyOf } from './test/world.ts';

const graphOf = (dependsOn) =>
  new DependencyGraph(Object.entries(dependsOn).map(([name, all]) => policyOf(name, { dependsOn: all })));

it('reports cycles and unknown names, and keeps the dependencies outside a cycle', () => {
  const graph = graphOf({ a: ['b', 'db'], b: ['c'], c: ['default/A', 'shared/typo'], self: ['self'] });
  const faults = (name) =>
    findingsOn(graph.policies.get(`default/${name}`), graph, (key) => key === 'default/db').flatMap(
      ({ message }) => message ?? [],
    );
  expect(faults('a')).toEqual([expect.stringContaining('cycle with default/b,')]);
  expect(faults('c')).toEqual([
    expect.stringContaining('cycle with default/a,'),
    expect.stringContaining('no service shared/typo;'),
  ]);
  expect(faults('self')).toEqual([expect.stringContaining('cycle with default/self,')]);
  expect(graph.services.get('default/a')).toEqual(['default/db']);
});

it('orders a chain that is deeper than the stack', () => {
  const graph = graphOf(Object.fromEntries(Array.from({ length: 20_000 }, (_, i) => [`s${i}`, [`s${i + 1}`]])));
  expect([...graph.services.keys()].slice(0, 2)).toEqual(['default/s20000', 'default/s19999']);
});

it('keeps a dependent from its repair and out of the budget, and starts its timeout afresh', () => {
  const eventOf = (service, isUp, at) =>
    HealthEvent.create({
      ...{ namespace: 'default', service, workload: service, uid: service, time: formatTime(at) },
      ...{ state: isUp ? 'healthy' : 'dead', routable: isUp },
      conditions: [{ type: 'Live', status: isUp ? 'True' : 'False', since: formatTime(at) }],
    });
  const dependencies = new Dependencies(() => 0);
  dependencies.policies.move('web', undefined, policyOf('web', { dependsOn: ['api'] }));
  dependencies.policies.move('api', undefined, policyOf('api', { dependsOn: ['db'] }));
  const [db, api, web] = ['db', 'api', 'web'].map((service) => eventOf(service, false, 0));
  for (const event of [db, api, web]) dependencies.move('', undefined, event);
  const spec = { unhealthyConditions: [{ type: 'Live', status: 'False', timeout: '10s' }] };
  const policy = RemediationPolicy.create({ metadata: { namespace: 'default', name: 'restart' }, spec });
  const plan = (events, now) =>
    plannerFor({ events, repairs: [], brake: undefined, dependenciesOf: dependencies.of, now })(policy).targets;

  const waiting = { standing: 'excluded', message: 'it depends on default/db, which is down' };
  expect(plan([db, api, web], 60_000)).toMatchObject([{ remediate: true }, waiting, waiting]);
  const back = eventOf('db', true, 60_000);
  dependencies.move('', db, back);
  expect(plan([back, api, web], 61_000)).toMatchObject([
    { standing: 'healthy' },
    { standing: 'pending', dueAt: formatTime(70_000) },
    { message: 'it depends on default/api, which is down' },
  ]);
});

it.each([
  { name: 'lost, within the hour', connected: 'False', now: HOUR - 1, down: 'default/db' },
  { name: 'lost, after an hour', connected: 'False', now: HOUR, down: undefined },
  { name: 'taken out by its agent', connected: 'True', now: 0, down: undefined },
  { name: 'lost, and has been replaced', connected: 'False', now: 0, isReplaced: true, down: undefined },
])('says what is down once the last instance of a dependency was $name', ({ connected, now, isReplaced, down }) => {
  let time = 0;
  const dependencies = new Dependencies(() => time);
  dependencies.policies.move('web', undefined, policyOf('web', { dependsOn: ['db'] }));
  const conditions = [{ type: 'Connected', status: connected }];
  const db = HealthEvent.create({ namespace: 'default', service: 'db', agent: 'a', time: formatTime(0), conditions });
  const web = HealthEvent.create({ namespace: 'default', service: 'web' });
  dependencies.move('', undefined, db);
  dependencies.move('', db, undefined);
  dependencies.takeRemoval({ ...db, state: 'removed' });
  if (isReplaced) dependencies.move('', undefined, { ...db, routable: true });
  dependencies.of(web);
  time = now;
  expect(dependencies.of(web).down).toBe(down);
});
