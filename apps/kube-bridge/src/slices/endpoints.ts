import { isIP } from 'node:net';
import type { HealthEvent } from '@muster/contracts';
import { routeTraffic } from '@muster/domain/traffic';
import type { EndpointSlice, ServicePort } from '../core-types.ts';

/** Unspecified, loopback, link-local and mapped addresses, which the API server refuses in an endpoint. */
const REFUSED = /^(0\.0\.0\.0$|127\.|169\.254\.|224\.0\.0\.|::1?$|::ffff:\w+:\w+$|fe[89ab]\w:|ff\w2:)/;

/** What all endpoints of one slice have in common. */
export interface Shape {
  readonly addressType: string;
  readonly ports: NonNullable<EndpointSlice['ports']>;
}

export interface Backend {
  readonly address: string;
  readonly shape: Shape;
  readonly zone: string | undefined;
  readonly isReady: boolean;
  /** Muster has no word of its health. */
  readonly isUnknown?: boolean;
}

/** As Kubernetes writes it. Undefined if it cannot be an endpoint's. */
export function endpointAddressOf(address: string): string | undefined {
  const family = address.includes('%') ? 0 : isIP(address);
  const canonical = family === 6 ? new URL(`http://[${address}]`).hostname.slice(1, -1) : address;
  return family === 0 || REFUSED.test(canonical) ? undefined : canonical;
}

/** As Istio picks a WorkloadEntry's port for a Service. */
function portFor({ ports }: HealthEvent, { name = '', port, targetPort = port }: ServicePort): number | undefined {
  const named = (key: string): number | undefined => (Object.hasOwn(ports, key) ? ports[key] : undefined);
  return typeof targetPort === 'string' ? named(targetPort) : (named(name) ?? targetPort);
}

/** A Service's backends among the instances of a service, and why any of the mesh's are left out. */
export function backendsOf(
  instances: readonly HealthEvent[],
  servicePorts: readonly ServicePort[],
  mesh: string,
): { readonly backends: Backend[]; readonly warnings: string[] } {
  const warnings: string[] = [];
  const usable = new Map<HealthEvent, Pick<Backend, 'address' | 'shape'>>();
  for (const instance of routeTraffic(instances, { mesh }).members) {
    const address = endpointAddressOf(instance.address);
    const ports = servicePorts.flatMap((servicePort) => {
      const { name = '', protocol, appProtocol } = servicePort;
      const port = portFor(instance, servicePort);
      return port === undefined ? [] : [{ name, protocol, appProtocol, port }];
    });
    const leftOut = `the workload ${instance.namespace}/${instance.workload} is left out`;
    if (address === undefined) {
      const cure = 'give it an IP address that is not loopback or link-local';
      warnings.push(`${leftOut}, since Kubernetes refuses the address ${JSON.stringify(instance.address)}; ${cure}`);
    } else if (ports.length === 0 && servicePorts.length > 0) {
      const names = servicePorts.map(({ targetPort }) => targetPort).join(' or ');
      warnings.push(`${leftOut}, since it has no port named ${names}; add one, or make targetPort a number`);
    } else {
      usable.set(instance, { address, shape: { addressType: address.includes(':') ? 'IPv6' : 'IPv4', ports } });
    }
  }
  const chosen = new Set(routeTraffic([...usable.keys()], { mesh }).chosen);
  const backends = [...usable].map(([instance, place]) => ({
    ...place,
    zone: instance.locality.split('/', 2).slice(1).find(Boolean),
    isReady: chosen.has(instance),
    isUnknown: instance.state === 'unknown',
  }));
  return { backends, warnings };
}

/**
 * The ready endpoints in slices from before the store was lost or rewound that the new store cannot be trusted to end:
 * those of which it knows nothing, and all of them if it would leave none ready.
 */
export function heldOver(older: readonly EndpointSlice[], backends: readonly Backend[]): Backend[] {
  const trusted = backends.some(({ isReady }) => isReady) ? backends : [];
  const known = new Set(trusted.filter(({ isUnknown }) => !isUnknown).map(({ address }) => address));
  return older.flatMap(({ addressType, ports, endpoints }) =>
    (endpoints ?? []).flatMap(({ addresses: [address = ''], conditions, zone }) =>
      conditions?.ready && !known.has(address)
        ? [{ address, shape: { addressType, ports: ports ?? [] }, zone, isReady: true }]
        : [],
    ),
  );
}
