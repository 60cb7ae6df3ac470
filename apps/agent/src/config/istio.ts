import { fields, type Problem } from '@muster/domain/manifests';
import { normaliseName } from '@muster/domain/model';
import * as z from 'zod';
import type { AgentFile, Entry } from './schema.ts';

export interface IstioReading {
  /** Defaults for what the agent's files leave out. */
  readonly settings: AgentFile;
  readonly entry?: Entry;
  /** Probes go to loopback, whatever the workload's address. */
  readonly probesLoopback: boolean;
  readonly problems: readonly Problem[];
}

const GROUP = 'ISTIO_META_AUTO_REGISTER_GROUP';
const ENTRY = 'ISTIO_META_WORKLOAD_ENTRY';
const LABELS = 'ISTIO_METAJSON_LABELS';

const jsonLabels = z
  .string()
  .transform((text, context): unknown => {
    try {
      return JSON.parse(text);
    } catch {
      context.addIssue('is not JSON; write an object like {"app":"web"}');
      return z.NEVER;
    }
  })
  .pipe(
    z.record(
      z.string(),
      z.string({ error: 'has a value that is not text; put it in quotes' }),
      'is not an object; write one like {"app":"web"}',
    ),
  )
  .transform(({ 'istio-locality': legacy, ...labels }): unknown => {
    const locality = labels['topology.istio.io/locality'] ?? legacy;
    // A label's value cannot hold a slash, so Istio lets dots stand in for them.
    return { labels, locality: locality?.includes('/') ? locality : locality?.replaceAll('.', '/') };
  })
  .pipe(z.object({ labels: fields.labels, locality: fields.locality.optional() }));

/** Where Istio's start script and its agent have a name each for the same thing, both are read. */
const variables = z
  .object({
    [GROUP]: fields.name,
    [ENTRY]: fields.name,
    [LABELS]: jsonLabels,
    ISTIO_META_NETWORK: fields.network,
    ISTIO_META_ENABLE_HBONE: z.string(),
    POD_NAMESPACE: fields.namespace,
    ISTIO_NAMESPACE: fields.namespace,
    POD_NAME: z.string().transform((name) => normaliseName(name.toLowerCase())),
    INSTANCE_IP: fields.host,
    ISTIO_SVC_IP: fields.host,
    SERVICE_ACCOUNT: fields.serviceAccount,
    REWRITE_PROBE_LEGACY_LOCALHOST_DESTINATION: z.string(),
  })
  .partial();

const NOTHING: IstioReading = { settings: {}, probesLoopback: false, problems: [] };

/** The variables count only if they name a group or an entry, since any pod may have the others. */
export function readIstioVariables(env: NodeJS.ProcessEnv, hostAddress: string | undefined): IstioReading {
  if (!env[GROUP] && !env[ENTRY]) return NOTHING;
  const { data, error } = variables.safeParse(Object.fromEntries(Object.entries(env).filter(([, value]) => value)));
  if (error) {
    const problems = error.issues.map((issue) => ({
      field: String(issue.path[0]),
      message: (issue.code === 'invalid_key' ? issue.issues[0]?.message : undefined) ?? issue.message,
    }));
    return { ...NOTHING, problems };
  }

  const group = data[GROUP];
  const tunnel = data.ISTIO_META_ENABLE_HBONE === 'true' && { 'networking.istio.io/tunnel': 'http' };
  const labels = { ...tunnel, ...data[LABELS]?.labels };
  const address = data.INSTANCE_IP ?? data.ISTIO_SVC_IP ?? hostAddress;
  if (group !== undefined && address === undefined) {
    const message = 'needs an address, and this host has only loopback; set INSTANCE_IP';
    return { ...NOTHING, problems: [{ field: GROUP, message }] };
  }
  return {
    settings: {
      namespace: data.POD_NAMESPACE ?? data.ISTIO_NAMESPACE,
      name: data.POD_NAME,
      serviceAccount: data.SERVICE_ACCOUNT,
      network: data.ISTIO_META_NETWORK,
      locality: data[LABELS]?.locality,
    },
    entry: group === undefined ? { workload: data[ENTRY] } : { group, address, labels },
    probesLoopback: data.REWRITE_PROBE_LEGACY_LOCALHOST_DESTINATION === 'true',
    problems: [],
  };
}
