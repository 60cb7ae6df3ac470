import { Zone } from '../zone.ts';

/** The nodes of a zone, from the address of each `NAMESPACE/NAME`. */
const nodesOf = (addresses) => ({
  get: (namespace, name) => addresses[`${namespace}/${name}`] && { address: addresses[`${namespace}/${name}`] },
  hasBelow: (namespace, name) =>
    Object.keys(addresses).some((key) => key.startsWith(`${namespace}/`) && (name === '' || key.endsWith(`.${name}`))),
});

/** A zone whose `set` gives it an instance, or takes one away, as a view of the traffic would. */
export function testZone(settings, addresses) {
  const instances = new Map();
  const zone = new Zone(settings, nodesOf(addresses), { instance: (key) => instances.get(key) });
  function set(service, workload, current) {
    const key = `${service}/${workload}`;
    const previous = instances.get(key);
    instances.set(key, current);
    zone.take({ key, service, workload, current, previous });
  }
  return Object.assign(zone, { set });
}
