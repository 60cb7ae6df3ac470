import type { Service } from './entries.ts';
import { isAdoptable } from './marks.ts';

const ADOPTED = 'muster-adopted';

const merge = <T extends object>(kept: T | undefined, wanted: T | undefined): T | undefined =>
  kept && wanted ? { ...kept, ...wanted } : (wanted ?? kept);

/**
 * What to write in the place of `held`. For as long as its pod lasts, an adopted instance keeps all that the bridge has
 * no value for, since consul-k8s also draws on settings of its own.
 */
export function withAdopted(wanted: Service, held: Service | undefined): Service {
  if (!held || !(isAdoptable(held, wanted) || ADOPTED in held.Meta)) return wanted;
  // Older versions of consul-k8s note no uid.
  if ((held.Meta['pod-uid'] ?? wanted.Meta['pod-uid']) !== wanted.Meta['pod-uid']) return wanted;
  const TaggedAddresses = merge(held.TaggedAddresses, wanted.TaggedAddresses);
  const service = { ...wanted, Meta: { ...wanted.Meta, [ADOPTED]: 'true' }, TaggedAddresses, Locality: held.Locality };
  if (!wanted.Proxy || !held.Proxy) return service;
  const Proxy = {
    ...held.Proxy,
    ...wanted.Proxy,
    LocalServiceAddress: held.Proxy.LocalServiceAddress ?? wanted.Proxy.LocalServiceAddress,
    Config: merge(held.Proxy.Config, wanted.Proxy.Config),
    Expose: merge(held.Proxy.Expose, wanted.Proxy.Expose),
  };
  // The sidecar already listens there.
  return { ...service, Port: held.Port || wanted.Port, Proxy };
}
