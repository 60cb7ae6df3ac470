import * as z from 'zod';

const probe = z
  .object({ httpGet: z.object({ path: z.string().default('/'), port: z.int().or(z.string()) }).optional() })
  .optional();
const container = z.object({
  name: z.string(),
  ports: z.array(z.object({ name: z.string().optional(), containerPort: z.int() })).default([]),
  livenessProbe: probe,
  readinessProbe: probe,
  startupProbe: probe,
});
const podSpec = z.object({ containers: z.array(container) });

const containersIn = (spec: unknown): z.output<typeof container>[] => podSpec.safeParse(spec).data?.containers ?? [];

function specIn(json: string): unknown {
  try {
    return (JSON.parse(json) as { spec?: unknown }).spec;
  } catch {
    return undefined;
  }
}

/** The HTTP probes that Consul's injector has moved to the proxy. `original` is its copy of the pod from before. */
export function exposedPathsOf(spec: unknown, original: string): string {
  const before = containersIn(specIn(original));
  const declared = before.flatMap(({ ports }) => ports);
  const lines = containersIn(spec).flatMap((now) =>
    (['livenessProbe', 'readinessProbe', 'startupProbe'] as const).flatMap((kind) => {
      const [moved, given] = [now, before.find(({ name }) => name === now.name)].map((each) => each?.[kind]?.httpGet);
      if (!moved || !given || moved.port === given.port) return [];
      const port = declared.find(({ name }) => name === given.port)?.containerPort ?? given.port;
      return `${moved.port}:${port}:${moved.path}`;
    }),
  );
  return lines.join('\n');
}
