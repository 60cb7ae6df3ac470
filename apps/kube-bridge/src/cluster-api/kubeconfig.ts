import { MusterError } from '@muster/contracts/core';
import { KubeConfig } from '@muster/platform/kube';
import { parse } from 'yaml';
import * as z from 'zod';

const text = z.string().nullish();
const harmless = { extensions: z.unknown().optional() };

/** Whoever can write the Secret must not get the bridge to run a command, read a file or use a proxy. */
const cluster = z.strictObject({
  server: z.string(),
  'certificate-authority-data': text,
  'insecure-skip-tls-verify': z.boolean().nullish(),
  'tls-server-name': text,
  'disable-compression': z.boolean().nullish(),
  ...harmless,
});

const user = z.strictObject({ token: text, 'client-certificate-data': text, 'client-key-data': text, ...harmless });

const document = z.object({
  'current-context': z.string(),
  contexts: z.array(z.object({ name: z.string(), context: z.object({ cluster: z.string(), user: z.string() }) })),
  clusters: z.array(z.object({ name: z.string(), cluster })),
  users: z.array(z.object({ name: z.string(), user })),
});

function refuse(problem: string): never {
  throw new MusterError('invalid', problem);
}

/** A workload cluster's kubeconfig, built anew from the few fields that are safe. No error quotes it. */
export function readKubeConfig(source: string): KubeConfig {
  let parsed: unknown;
  try {
    parsed = parse(source, { logLevel: 'error' });
  } catch {
    refuse('it is not valid YAML; correct it');
  }
  const { data, error } = document.safeParse(parsed);
  if (!data) {
    const fields = error.issues.flatMap((issue) => (issue.code === 'unrecognized_keys' ? issue.keys : []));
    if (fields.length === 0) refuse(`it has no valid ${error.issues[0]?.path.join('.') || 'content'}; correct it`);
    const names = fields.map((name) => JSON.stringify(name.slice(0, 32))).join(', ');
    refuse(`it has ${names}, which Muster refuses; give only a server, and a token or certificates as data`);
  }
  const { context } = data.contexts.find(({ name }) => name === data['current-context']) ?? {};
  const place = data.clusters.find(({ name }) => name === context?.cluster)?.cluster;
  const identity = data.users.find(({ name }) => name === context?.user)?.user;
  if (!place || !identity) refuse('its current context names no cluster and user that it has; correct it');

  const config = new KubeConfig();
  config.loadFromClusterAndUser(
    {
      name: 'workload',
      server: place.server,
      caData: place['certificate-authority-data'] ?? undefined,
      skipTLSVerify: place['insecure-skip-tls-verify'] ?? false,
      tlsServerName: place['tls-server-name'] ?? undefined,
    },
    {
      name: 'workload',
      token: identity.token ?? undefined,
      certData: identity['client-certificate-data'] ?? undefined,
      keyData: identity['client-key-data'] ?? undefined,
    },
  );
  return config;
}
