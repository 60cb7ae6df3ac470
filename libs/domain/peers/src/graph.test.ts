import fc from 'fast-check';
import { expect, it } from 'vitest';
import { PeerGraph } from './graph.ts';

const NEW = { peersChecksum: 0, reached: 0, suspected: 0 };
const member = (number, zone = '') => ({ agent: `vm-${number}`, address: `192.0.2.${number}:7412`, zone });
const upTo = (count) => Array.from({ length: count }, (_, number) => number + 1);

function graphOf(members) {
  const graph = new PeerGraph(() => undefined);
  for (const each of members) graph.join(each);
  const peersOf = (agent) => graph.hear(agent, { ...NEW, peersChecksum: 1 }).peers;
  function say(agent, suspects = []) {
    const { peers, peersChecksum } = graph.hear(agent, { ...NEW, peersChecksum: 1 });
    const suspected = peers.reduce((bits, peer, at) => bits + (suspects.includes(peer) ? 2 ** at : 0), 0);
    expect(graph.hear(agent, { peersChecksum, reached: 2 ** peers.length - 1, suspected })).toBeUndefined();
  }
  return { graph, peersOf, say };
}

it('gives each host up to four peers that have it as theirs, whatever the order of joins and losses', () => {
  const numbers = fc.uniqueArray(fc.integer({ min: 1, max: 60 }), { minLength: 1, maxLength: 30 });
  const holds = fc.property(numbers, numbers, (joined, gone) => {
    const stay = joined.filter((number) => !gone.includes(number));
    const { graph, peersOf } = graphOf(joined.map((number) => member(number)));
    for (const number of joined) peersOf(`vm-${number}`);
    for (const number of gone) graph.leave(`vm-${number}`);
    const fresh = graphOf(stay.toReversed().map((number) => member(number)));
    for (const { agent, address } of stay.map((number) => member(number))) {
      const peers = peersOf(agent);
      expect(peers).toEqual(fresh.peersOf(agent));
      expect(new Set(peers).size).toBe(Math.min(4, stay.length - 1));
      for (const peer of peers) expect(peersOf(`vm-${/(\d+):/.exec(peer)[1]}`)).toContain(address);
    }
  });
  fc.assert(holds, { seed: 1, numRuns: 50 });
});

it('changes the peers of four hosts when one joins, and keeps to a zone but at its ends', () => {
  const members = upTo(100).map((number) => member(number, `zone-${number % 2}`));
  const { graph, peersOf } = graphOf(members);
  const before = members.map(({ agent }) => peersOf(agent).join());
  const isAbroad = ({ agent }, at) =>
    peersOf(agent).some((peer) => Number(/(\d+):/.exec(peer)[1]) % 2 !== (at + 1) % 2);
  expect(members.filter(isAbroad)).toHaveLength(8);
  graph.join(member(101, 'zone-1'));
  expect(members.filter(({ agent }, at) => peersOf(agent).join() !== before[at])).toHaveLength(4);
});

it('takes two hosts to suspect a third, however many agents one has', () => {
  const twin = { agent: 'a-twin', address: '192.0.2.1:40000', zone: '' };
  const { graph, peersOf, say } = graphOf([twin, ...upTo(3).map((number) => member(number))]);
  const { address } = member(3);
  expect(peersOf('a-twin')).toEqual([]);
  say('a-twin', [address]);
  say('vm-1', [address]);
  say('vm-2');
  expect([graph.suspectedBy(graph.hostOf('vm-3')), graph.watchersOf(graph.hostOf('vm-3'))]).toEqual([
    undefined,
    ['vm-2'],
  ]);
  say('vm-2', [address]);
  expect(graph.suspectedBy(graph.hostOf('vm-3')).sort()).toEqual(['vm-1', 'vm-2']);

  graph.leave('vm-1');
  expect(graph.suspectedBy(graph.hostOf('vm-3'))).toBeUndefined();
  expect(peersOf('vm-2')).toContain(twin.address);
});

it('keeps loopback and IPv6 apart from the rest', () => {
  const others = ['127.0.0.1:7412', '[2001:db8::1]:7412'].map((address) => ({ agent: address, address, zone: '' }));
  expect(graphOf([member(1), member(2), ...others]).peersOf('vm-1')).toEqual([member(2).address]);
});

it('sets a host aside only while the others have enough peers', () => {
  const { graph, peersOf } = graphOf(upTo(6).map((number) => member(number)));
  expect(['vm-1', 'vm-2'].map((agent) => graph.setAside(graph.hostOf(agent)))).toEqual([true, false]);
  expect(upTo(6).flatMap((number) => peersOf(`vm-${number}`))).not.toContain(member(1).address);
  graph.readmit(graph.hostOf('vm-1'));
  expect(peersOf('vm-1')).toHaveLength(4);
});
