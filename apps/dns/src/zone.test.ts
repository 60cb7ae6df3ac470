import { HealthEvent } from '@muster/contracts';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { TYPES } from './query.ts';
import { nodesOf } from './test/nodes.ts';
import { Zone } from './zone.ts';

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
  const zone = new Zone({ mesh, domain: 'muster', datacenter: 'dc1', ttl: 0 }, nodesOf(addresses));
  for (const { namespace, name, tag, address } of instances) {
    const current = HealthEvent.create({ ...usual, address, tags: [tag] });
    zone.take({ service: `${namespace}/${name}`, workload: 'w', current });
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
