import type { PodFacts } from '@muster/domain/model';
import { withoutBlanks, type Service } from './entries.ts';

/** Adds what a pod needs whose traffic all goes through its proxy. Without it, nobody reaches the pod, nor does the kubelet. */
export function withTransparency(service: Service, { isTransparent, virtualAddress, exposedPaths }: PodFacts): Service {
  const [, Address, port] = /^(.+):(\d+)$/.exec(virtualAddress) ?? [];
  const virtual = withoutBlanks({ Address, Port: Address && Number(port) }) as object | undefined;
  const Paths = Array.from(exposedPaths.matchAll(/^(\d+):(\d+):(.+)$/gm), ([, listener, local, Path]) => ({
    ListenerPort: Number(listener),
    LocalPathPort: Number(local),
    Path,
  }));
  const settings = { ...(isTransparent && { Mode: 'transparent' }), ...(Paths.length > 0 && { Expose: { Paths } }) };
  return {
    ...service,
    ...(virtual && { TaggedAddresses: { virtual } }),
    ...(service.Proxy && { Proxy: { ...service.Proxy, ...settings } }),
  };
}
