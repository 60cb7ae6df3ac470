import { isIP } from 'node:net';
import { consulValue, parseGoBoolean, type PodFacts } from '@muster/domain/model';
import type { Service } from '../core-types.ts';
import { isInjected } from './opt-in.ts';
import type { NamedPort, Pod } from './types.ts';

type Transparency = Pick<PodFacts, 'isTransparent' | 'virtualAddress' | 'exposedPaths'>;

/** `listed` are the ports that the Service's EndpointSlices give the pod, and `port` is the pod's main one. */
export function transparencyOf(
  pod: Pod,
  { spec }: Service,
  listed: readonly NamedPort[],
  port: number | undefined,
): Transparency {
  const { exposedPaths = '', metadata } = pod;
  // The injector sets the status whichever of the pod, its namespace and the chart asked for the mode.
  const isMarked = consulValue(metadata.annotations, 'transparent-proxy-status') !== '' || exposedPaths !== '';
  const isTransparent =
    isInjected(pod) && (parseGoBoolean(consulValue(metadata.annotations, 'transparent-proxy')) ?? isMarked);
  if (!isTransparent) return { isTransparent, virtualAddress: '', exposedPaths: '' };
  const { clusterIP = '', ports = [] } = spec;
  const leadsToPort = ({ name = '' }: NamedPort): boolean =>
    listed.some((each) => (each.name ?? '') === name && each.port === port);
  const front = ports.find(leadsToPort) ?? ports.find((each) => each.port === port);
  return {
    isTransparent,
    virtualAddress: isIP(clusterIP) === 0 ? '' : `${clusterIP}:${front?.port ?? 0}`,
    exposedPaths,
  };
}
