import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { agentSettings, prepareAgent } from '@muster/apps/agent';
import { services as catalog } from '@muster/apps/cli';
import { BRIDGES, clientName, PROBER } from '@muster/contracts';
import { presentResource, readManifests } from '@muster/domain/manifests';
import { Client } from '@muster/sdk/client';
import { startNats, startService, subscribe, tempDir, type FakeClock, type ServiceOptions } from '@muster/testing';
import { expect } from 'vitest';
import { stringify } from 'yaml';
import { muster, spawnMuster, type MusterOptions } from './muster.ts';
import { startProcess } from './process-member.ts';
import { CLUSTERS, createToken, makeSecrets, type Secrets } from './secrets.ts';

const SERVICES = ['registration', 'health-aggregation', 'membership', 'remediation', 'gateway'];

/** No load on the machine makes such a lease run out. A test that wants it to moves the fleet's clock. */
const TIMINGS = { MUSTER_HEARTBEAT_INTERVAL: '300ms', MUSTER_LEASE: '30s', MUSTER_CLEANUP_AFTER: '1s' };

interface FleetOptions {
  readonly services?: readonly string[];
  /** Those that run as the built command, which costs half a second each. The others run in the test's process. */
  readonly processes?: readonly string[];
  /** A ticking one, for all that runs in the test's process. */
  readonly clock?: FakeClock;
  readonly env?: NodeJS.ProcessEnv;
  /** Commands then run as the admin, and agents get a join token unless they are given one. */
  readonly secured?: boolean;
  /** It is secured with these. */
  readonly secrets?: Secrets;
  /** The file that NATS starts with, unless the fleet is secured. */
  readonly natsConfig?: string;
  /** In place of `startNats`. */
  readonly launchNats?: typeof startNats;
}

type MemberOptions = ServiceOptions & { readonly isProcess?: boolean };

const toYaml = (value: string | object) => (typeof value === 'string' ? value : stringify(value));

/** A NATS server and the services, all ready, and all gone when the test or file ends. */
export async function startFleet({ services = SERVICES, processes = [], clock, ...options }: FleetOptions = {}) {
  const secrets = options.secured ? await makeSecrets() : options.secrets;
  const nats = await (options.launchNats ?? startNats)(secrets?.natsConfig ?? options.natsConfig);
  const { events, totals } = subscribe(nats.url, secrets?.loginOf('gateway'));
  const env: NodeJS.ProcessEnv = { ...TIMINGS, MUSTER_NATS_URL: nats.url, ...secrets?.adminEnv, ...options.env };
  const members = new Map();
  const inFleet = (own) => ({ clock, ...own, env: { ...env, ...own.env } });
  let joinToken: Promise<string> | undefined;

  const fleet = {
    nats,
    secrets,
    clock,
    /** The variables that point a command at this fleet. */
    env,
    /** Every health event so far, oldest first. */
    events,
    /** Every service total so far, oldest first. */
    totals,
    /** The gateway's URL. */
    get url() {
      return fleet.service('gateway').url;
    },
    eventsOf: (workload, namespace = 'default') =>
      events.filter((event) => event.workload === workload && event.namespace === namespace),
    /** The workload's latest event. */
    health: (workload, namespace?) => fleet.eventsOf(workload, namespace).at(-1),
    muster: (args: readonly string[], own: MusterOptions = {}) => muster(args, inFleet(own)),
    spawnMuster: (args: readonly string[], own: MusterOptions = {}) => spawnMuster(args, inFleet(own)),
    /** The gateway's client, as the admin. */
    client: () => new Client({ url: env.MUSTER_URL, token: env.MUSTER_TOKEN }),

    /** Puts YAML text or objects through the gateway, as `muster apply` does. Rejects if one is refused. */
    async apply(documents, { namespace = 'default', ...writeOptions } = {}) {
      const text = [documents].flat().map(toYaml).join('\n---\n');
      const { manifests, errors } = readManifests(Buffer.from(text), { file: 'test', namespace });
      expect(errors).toEqual([]);
      const client = fleet.client();
      for (const { kind, resource } of manifests) {
        await client.apply(
          kind,
          resource.metadata,
          presentResource(kind, resource, { withSecrets: true }),
          writeOptions,
        );
      }
    },

    /** The first instance of a service. */
    service(name: string) {
      if (!members.has(name)) throw new Error(`This fleet has no ${name}`);
      return members.get(name);
    },

    /** Starts a service that the fleet began without, or a standby. */
    async startService(name: string, { isProcess = processes.includes(name), ...own }: MemberOptions = {}) {
      const cluster = CLUSTERS.find((each) => own.args?.includes(each)) ?? 'east';
      const credentials = secrets?.credentialsFileOf(
        clientName(name, [PROBER, ...BRIDGES].includes(name) ? cluster : undefined),
      );
      const settings = inFleet({ ...own, env: { MUSTER_CREDENTIALS: credentials, ...own.env } });
      const member = await (isProcess
        ? startProcess(['serve', name], settings)
        : startService(await catalog[name].load(), settings));
      if (!members.has(name)) members.set(name, member);
      if (name === 'gateway') env.MUSTER_URL ??= member.url;
      return member;
    },

    /** Waits until the agent listens; with `ready: true`, until it is ready. */
    async startAgent(config, { isProcess = processes.includes('agent'), ...own }: MemberOptions = {}) {
      const folder = tempDir();
      const [configFile, dataDir] = [join(folder, 'agent.yaml'), join(folder, 'data')];
      const write = (content) =>
        writeFileSync(configFile, `${toYaml(content)}${secrets ? `\nnats: {caFile: ${secrets.caFile}}\n` : ''}`);
      write(config);
      if (secrets) joinToken ??= createToken(fleet, 'agent');
      const variables = { MUSTER_CONFIG: configFile, MUSTER_DATA_DIR: dataDir, MUSTER_TOKEN: await joinToken };
      const settings = inFleet({ ready: false, ...own, env: { ...variables, ...own.env } });
      const [agent, reread] = await (isProcess ? startAgentProcess(settings) : startAgentHere(settings));
      /** Rewrites the agent's file, and has it read again. */
      const reload = (changed) => {
        write(changed);
        reread();
      };
      return Object.assign(agent, { configFile, dataDir, reload });
    },
  };

  await Promise.all([...services, ...(secrets ? ['auth'] : [])].map((name) => fleet.startService(name)));
  return fleet;
}

async function startAgentProcess(options: ServiceOptions) {
  const agent = await startProcess(['agent'], options);
  return [agent, () => agent.process.signal('SIGHUP')];
}

async function startAgentHere(options: ServiceOptions) {
  let started;
  const prepare = (flags, env) => async (host) => (started = await (await prepareAgent(flags, env, 'test'))(host)).url;
  const agent = await startService({ name: 'agent', settings: agentSettings, processSettings: {}, prepare }, options);
  return [agent, () => started.reload()];
}
