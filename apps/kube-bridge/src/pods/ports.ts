import type { Problem } from '@muster/domain/manifests';
import { CONSUL_PREFIX, consulValue } from '@muster/domain/model';
import { consulRoleOf, isInjected } from './opt-in.ts';
import type { NamedPort, Pod } from './types.ts';

const PORT_ANNOTATION = 'connect-service-port';

interface PodPorts {
  readonly ports: Readonly<Record<string, number>>;
  readonly mainPort: string;
  readonly warnings: readonly Problem[];
}

/** `listed` are the ports that the Service's EndpointSlices give the pod. */
export function portsOf(pod: Pod, listed: readonly NamedPort[]): PodPorts {
  const { annotations } = pod.metadata;
  const byContainer = pod.spec.containers.map(({ ports = [] }) =>
    ports.map(({ name, containerPort }) => ({ name, port: containerPort })),
  );
  const declared = byContainer.flat();
  const resolve = (word: string): NamedPort | undefined =>
    /^[1-9]\d*$/.test(word) && Number(word) <= 65_535
      ? { port: Number(word) }
      : declared.find(({ name }) => name === word);

  const words = consulValue(annotations, PORT_ANNOTATION)
    .split(',')
    .map((word) => word.trim())
    .filter(Boolean);
  // Consul's injector would have filled the annotation in from the first container.
  const [first = []] = consulRoleOf(pod) !== '' && !isInjected(pod) ? byContainer : [];
  const fallback = first.length > 0 ? first : listed;
  const chosen = words.length > 0 ? words.flatMap((word) => resolve(word) ?? []) : fallback;

  const named = chosen.map((each) => {
    const known = [each, ...listed, ...declared].find(({ name, port }) => name && port === each.port);
    return [known?.name ?? (chosen.length === 1 ? 'default' : `port-${each.port}`), each.port] as const;
  });
  const preferred = resolve(consulValue(annotations, 'connect-service-default-port'));
  return {
    ports: Object.fromEntries(named),
    mainPort: (named.find(([, port]) => port === preferred?.port) ?? named[0])?.[0] ?? '',
    warnings: words
      .filter((word) => !resolve(word))
      .map((word) => ({
        field: CONSUL_PREFIX + PORT_ANNOTATION,
        message: `${JSON.stringify(word)} is no port of this pod; give a number or the name of a container's port`,
      })),
  };
}
