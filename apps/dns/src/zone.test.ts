import { HealthEvent } from '@muster/contracts';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { TYPES } from './query.ts';
import { testZone } from './test/zone.ts';

const mesh = 'muster-system/default';
const usual = { mesh, state: 'healthy', routable: true, weight: 1, ports: { http: 80 } };

const dotted = (...words) =>
  fc.array(fc.constantFrom(...words), { minLength: 1, maxLength: 3 }).map((labels) => labels.join('.'));

/** Instances and nodes, each with an address of its own. */
function fleets(...words) {
  const place = { namespace: fc.constantFrom('default', ...words), name: dotted(...words) };
  const addressed = (fields) =>
    fc
      .uniqueArray(fc.record(fields), { maxLength: 3, selector: ({ namespace, name }) => `${namespace}/${name}` })
      .map((all) => all.map((each, index) => ({ ...each, address: `192.0.2.${index}` })));
  return fc.record({ instances: addressed({ ...place, tag: dotted(...words) }), nodes: addressed(place) });
}

function zoneOf({ instances, nodes }) {
  const addresses = Object.fromEntries(nodes.map(({ namespace, name, address }) => [`${namespace}/${name}`, address]));
  const zone = testZone({ mesh, domain: 'muster', datacenter: 'dc1', ttl: 0 }, addresses);
  for (const { namespace, name, tag, address } of instances) {
    const current = HealthEvent.create({ ...usual, address, tags: [tag] });
    zone.set(`${namespace}/${name}`, 'w', current);
  }
  return zone;
}

/** Each name that the manual gives for the fleet, with the address that it stands for. */
function namesOf({ instances, nodes }) {
  const spell = ({ namespace, address }, starts) =>
    starts.flatMap((start) =>
      [`.${namespace}`, ...(namespace === 'default' ? [''] : [])].flatMap((end) =>
        ['', '.dc1'].map((datacenter) => [`${start}${end}${datacenter}.muster`.split('.'), address]),
      ),
    );
  const startsOf = ({ name, tag }) => [
    ...[name, `${tag}.${name}`].flatMap((start) => [start, `_http._tcp.${start}`]),
    ...(name.includes('.')
      ? []
      : ['tcp', tag].filter((word) => !word.includes('.')).map((word) => `_${name}._${word}`)),
  ];
  return [
    ...instances.flatMap((each) =>
      spell(
        each,
        startsOf(each).map((start) => `${start}.service`),
      ),
    ),
    ...nodes.flatMap((each) => spell(each, [`${each.name}.node`])),
  ];
}

it('has every name of a fleet and every name above one, even if they are made of its own words', () => {
  fc.assert(
    fc.property(fleets('a', 'b', 'service', 'node', 'addr', 'dc1'), (fleet) => {
      const zone = zoneOf(fleet);
      const ends = namesOf(fleet).flatMap(([labels]) => labels.map((_, start) => labels.slice(start)));
      expect(ends.filter((labels) => !zone.find(labels))).toEqual([]);
    }),
    { seed: 1, numRuns: 100 },
  );
});

it('gives each name the address that it stands for, and has none with a word that the fleet lacks', () => {
  const unambiguous = fleets('a', 'b').map(({ instances, nodes }) => ({
    instances: instances.map((each) => ({ ...each, tag: each.tag.replace(/\w/g, 't$&') })),
    nodes,
  }));
  fc.assert(
    fc.property(unambiguous, fc.nat(), (fleet, place) => {
      const zone = zoneOf(fleet);
      for (const [labels, address] of namesOf(fleet)) {
        const found = zone.find(labels)(TYPES.A);
        expect(found.map(({ bytes }) => bytes.subarray(-4).join('.'))).toEqual([address]);
        expect(zone.find(labels.with(place % (labels.length - 1), 'other'))).toBeUndefined();
      }
    }),
    { seed: 1, numRuns: 50 },
  );
});

it('has the same records after any changes as a zone that is given only their outcome', () => {
  const instance = fc.record({
    address: fc.constantFrom('192.0.2.1', '192.0.2.2', '192.0.2.3', '2001:db8::1', 'unix:///run/web'),
    tags: fc.subarray(['a', 'b.a']),
    ports: fc.constantFrom({ http: 80 }, { http: 81, admin: 82 }, {}),
    weight: fc.constantFrom(0, 1, 3, 100_000),
    state: fc.constantFrom('healthy', 'unready', 'unknown'),
  });
  const changes = fc.array(fc.tuple(fc.constantFrom('v', 'w', 'x', 'y'), fc.option(instance)), {
    minLength: 6,
    maxLength: 16,
  });
  const take = (zone, [workload, own]) => {
    const silent = { routable: own?.state === 'healthy', failOpen: true, lastReportedState: 'healthy' };
    zone.set('default/web', workload, own && HealthEvent.create({ mesh, ...own, ...silent }));
  };
  const show = ({ bytes, additionals = [] }) => Buffer.concat([bytes, ...additionals]).toString('hex');
  const recordsIn = (zone) =>
    ['', 'a.', 'b.a.', '_admin._tcp.', '_http._tcp.a.'].flatMap((start) =>
      [TYPES.A, TYPES.AAAA, TYPES.SRV].map((type) =>
        zone.find(`${start}web.service.muster`.split('.'))?.(type).map(show).sort(),
      ),
    );
  const empty = () => zoneOf({ instances: [], nodes: [] });
  fc.assert(
    fc.property(changes, (all) => {
      const [followed, fresh] = [empty(), empty()];
      for (const change of all) {
        take(followed, change);
        recordsIn(followed);
      }
      for (const change of new Map(all)) take(fresh, change);
      expect(recordsIn(followed)).toEqual(recordsIn(fresh));
    }),
    { seed: 1, numRuns: 50 },
  );
});
