import { dirname, resolve } from 'node:path';
import { excessOf } from '@muster/agent/server';
import { defaultDataDir, hasSecret } from '@muster/agent/session';
import type { Claim } from '@muster/contracts';
import { isSame, MusterError, systemCodeOf } from '@muster/contracts/core';
import { formatProblem, textOfFile, unreadable, type Problem } from '@muster/domain/manifests';
import { DEFAULT_NATS_URL, type BusOptions } from '@muster/platform/nats';
import { claimOf, claimsOf, type Commands, type EntryDefaults } from './claims.ts';
import { hclLibraryFor, readBounded, readParts, type HclLibrary, type Part, type Reading } from './files.ts';
import { thisHost, type HostFacts } from './host.ts';
import { readIstioVariables } from './istio.ts';
import type { AgentFile } from './schema.ts';

export interface AgentConfig {
  readonly bus: BusOptions;
  readonly serviceAccount: string;
  readonly claims: readonly Claim[];
  /** By the name of the workload. */
  readonly commands: ReadonlyMap<string, Commands>;
  readonly allowRemoteExec: boolean;
  readonly allowApiExec: boolean;
  readonly defaults: EntryDefaults;
  readonly probesLoopback: boolean;
  /** What was given and has no effect. */
  readonly warnings: readonly string[];
}

/** The flags that bear on the configuration. */
type Sources = Readonly<{
  config: string | undefined;
  natsUrl: string | undefined;
  dataDir?: string;
  consulApi?: number;
}>;

/** The settings of all parts. A setting may stand in several only if they agree. */
class MergedSettings {
  readonly problems: Problem[] = [];

  constructor(private readonly parts: readonly Part[]) {}

  get<Key extends keyof AgentFile>(key: Key): AgentFile[Key] {
    const [first, ...others] = this.parts.filter(({ content }) => content[key] !== undefined);
    if (!first) return undefined;
    const { file = '', line = 1 } = first.blame([key], '');
    for (const { blame } of others.filter(({ content }) => !isSame(content[key], first.content[key]))) {
      this.problems.push(blame([key], `differs from that at ${file}:${line}; set it in one place`));
    }
    return first.content[key];
  }

  get namesTokenFile(): boolean {
    return this.parts.some(({ content }) => content.nats?.tokenFile !== undefined);
  }

  /** The text of the file that a setting under `nats` names. */
  readNamedFile(key: 'caFile' | 'tokenFile', mayBeGone = false): string | undefined {
    const part = this.parts.find(({ content }) => content.nats);
    const name = part?.content.nats?.[key];
    if (!part || name === undefined) return undefined;
    const path = resolve(dirname(part.blame([], '').file ?? ''), name);
    const refuse = (why: string): void => void this.problems.push(part.blame(['nats', key], `${path} ${why}`));
    try {
      const text = textOfFile(readBounded(path)).trim();
      if (text === '') refuse('is empty; check the path');
      else if (key === 'caFile' && !text.includes('BEGIN CERTIFICATE')) refuse('holds no certificate; give a PEM file');
      return text;
    } catch (error) {
      if (!mayBeGone || systemCodeOf(error) !== 'ENOENT') refuse(unreadable(path, error).message);
      return undefined;
    }
  }
}

/**
 * A shell may hold its user's own token, for the command line, so the one that the agent's file names comes first.
 * An agent that has joined needs none, so people delete that file.
 */
function tokenOf(
  settings: MergedSettings,
  env: NodeJS.ProcessEnv,
  hasJoined: boolean,
): { token: string | undefined; warnings: string[] } {
  const exported = env.MUSTER_TOKEN || undefined;
  const token = settings.namesTokenFile ? settings.readNamedFile('tokenFile', hasJoined) : exported;
  const isPassedOver = exported !== undefined && exported !== token;
  return {
    token,
    warnings: isPassedOver ? ['MUSTER_TOKEN: is not used, since nats.tokenFile is set; remove one'] : [],
  };
}

/** Flags and their variables win over the files, and those over Istio's variables. Throws every problem at once. */
export function loadConfig(
  { config, natsUrl, dataDir, consulApi }: Sources,
  host: HostFacts = thisHost(),
  hcl?: HclLibrary,
): AgentConfig {
  const istio = readIstioVariables(host.env, host.address);
  if ((config ?? consulApi) === undefined && !istio.entry && istio.problems.length === 0) {
    const cure = 'give --config or --consul-api, or set ISTIO_META_AUTO_REGISTER_GROUP or ISTIO_META_WORKLOAD_ENTRY';
    throw new MusterError('usage', `the agent has nothing to report for; ${cure}`);
  }
  const files: Reading = config === undefined ? { parts: [], problems: [], warnings: [] } : readParts(config, hcl);
  const settings = new MergedSettings(files.parts);
  const get = <Key extends keyof AgentFile>(key: Key): AgentFile[Key] => settings.get(key) ?? istio.settings[key];

  const agent = get('name') ?? files.nodeName ?? host.name;
  const defaults = { agent, network: get('network'), locality: get('locality'), hostAddress: host.address };
  const { claims, commands, problems: clashes } = claimsOf(files.parts, defaults);
  const fromIstio = istio.entry && claimOf(istio.entry, defaults);
  if (fromIstio && !claims.some(({ name }) => name === fromIstio.name)) claims.push(fromIstio);
  const excess = excessOf(claims);
  if (excess !== undefined) clashes.push({ file: config, field: 'workloads', message: excess });

  const { url = DEFAULT_NATS_URL } = get('nats') ?? {};
  const identity = { namespace: get('namespace') ?? 'default', name: agent };
  const { token, warnings } = tokenOf(settings, host.env, hasSecret(dataDir ?? defaultDataDir(identity)));
  const loaded = {
    bus: {
      identity,
      url: natsUrl ?? url,
      ca: settings.readNamedFile('caFile'),
      token,
    },
    serviceAccount: get('serviceAccount') ?? '',
    claims,
    commands,
    allowRemoteExec: get('allowRemoteExec') ?? false,
    allowApiExec: get('allowApiExec') ?? false,
    defaults,
    probesLoopback: istio.probesLoopback,
    warnings: [...files.warnings.map(formatProblem), ...warnings],
  };
  const problems = [...files.problems, ...settings.problems, ...clashes, ...istio.problems].map(formatProblem);
  if (problems.length === 0) return loaded;
  const heading = problems.length === 1 ? [] : [`the agent's configuration has ${problems.length} problems:`];
  throw new MusterError('invalid', [...heading, ...problems].join('\n'));
}

/** `loadConfig`, with the library for HCL if a file needs it. */
export const readConfig = async (sources: Sources, host?: HostFacts): Promise<AgentConfig> =>
  loadConfig(sources, host, await hclLibraryFor(sources.config));
