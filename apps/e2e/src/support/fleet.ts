import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import type { HealthEvent, ServiceHealth } from '@muster/contracts';
import { tempDir } from './cleanup.ts';
import { startMember, type Member, type MemberOptions } from './member.ts';
import { muster, spawnMuster, type MusterOptions, type MusterProcess, type MusterResult } from './muster.ts';
import { startNats, type TestNats } from './nats.ts';
import { makeSecrets, type Secrets } from './secrets.ts';
import { subscribe } from './subscriber.ts';

const SERVICES = ['registration', 'health-aggregation', 'membership', 'remediation', 'gateway'];

/** Short, so that tests are quick, but long enough that a loaded machine loses no lease. */
const TIMINGS = { MUSTER_HEARTBEAT_INTERVAL: '300ms', MUSTER_LEASE: '3s', MUSTER_CLEANUP_AFTER: '1s' };

/** YAML text, or a value to be written as YAML. */
type Yaml = string | object;

interface TestAgent extends Member {
  readonly configFile: string;
  readonly dataDir: string;
  /** Rewrites the agent's file and sends SIGHUP. */
  reload(config: Yaml): void;
}

export interface Fleet {
  readonly nats: TestNats;
  /** Of a fleet that is `secured`. Its commands run as the admin, and its agents get a join token unless given one. */
  readonly secrets: Secrets | undefined;
  /** The gateway's URL. */
  readonly url: string;
  /** The variables that point a command at this fleet. */
  readonly env: NodeJS.ProcessEnv;
  /** Every health event so far, oldest first. */
  readonly events: readonly HealthEvent[];
  /** Every service total so far, oldest first. */
  readonly totals: readonly ServiceHealth[];
  eventsOf(workload: string, namespace?: string): HealthEvent[];
  /** The workload's latest event. */
  health(workload: string, namespace?: string): HealthEvent | undefined;
  /** Rejects if `muster apply` fails. An array is written as one document for each item. */
  apply(manifests: Yaml, ...flags: string[]): Promise<MusterResult>;
  muster(args: readonly string[], options?: MusterOptions): Promise<MusterResult>;
  spawnMuster(args: readonly string[], options?: MusterOptions): MusterProcess;
  /** The first instance of a service. */
  service(name: string): Member;
  /** Starts a service that the fleet began without, or a standby. */
  startService(name: string, options?: MemberOptions): Promise<Member>;
  /** Waits until the agent listens; with `ready: true`, until it is ready. */
  startAgent(config: Yaml, options?: MemberOptions): Promise<TestAgent>;
}

/** A NATS server and each service as a process of its own, all ready, and all gone when the test or file ends. */
export async function startFleet(
  options: Readonly<{ services?: readonly string[]; env?: NodeJS.ProcessEnv; secured?: boolean }> = {},
): Promise<Fleet> {
  const secrets = options.secured ? await makeSecrets() : undefined;
  const nats = await startNats(secrets?.natsConfig);
  const { events, totals } = subscribe(nats.url, secrets?.loginOf('gateway'));
  const env: NodeJS.ProcessEnv = { ...TIMINGS, MUSTER_NATS_URL: nats.url, ...secrets?.adminEnv, ...options.env };
  const services = new Map<string, Member>();
  let joinToken: Promise<string> | undefined;
  const inFleet = <T extends { env?: NodeJS.ProcessEnv }>(own: T): T => ({ ...own, env: { ...env, ...own.env } });

  const fleet: Fleet = {
    nats,
    secrets,
    env,
    events,
    totals,
    get url() {
      return fleet.service('gateway').url;
    },
    eventsOf: (workload, namespace = 'default') =>
      events.filter((event) => event.workload === workload && event.namespace === namespace),
    health: (workload, namespace) => fleet.eventsOf(workload, namespace).at(-1),
    muster: (args, own = {}) => muster(args, inFleet(own)),
    spawnMuster: (args, own = {}) => spawnMuster(args, inFleet(own)),

    async apply(manifests, ...flags) {
      const input = [manifests].flat().map(toYaml).join('\n---\n');
      const result = await fleet.muster(['apply', '-f', '-', ...flags], { input });
      if (result.code !== 0) throw new Error(`muster apply failed:\n${result.stdout}${result.stderr}`);
      return result;
    },

    service(name) {
      const service = services.get(name);
      if (service === undefined) throw new Error(`This fleet has no ${name}`);
      return service;
    },

    async startService(name, own = {}) {
      const service = await startMember(['serve', name, ...(secrets?.flagsOf(name) ?? [])], inFleet(own));
      if (!services.has(name)) services.set(name, service);
      if (name === 'gateway') env.MUSTER_URL ??= service.url;
      return service;
    },

    async startAgent(config, own = {}) {
      const folder = tempDir();
      const [configFile, dataDir] = [join(folder, 'agent.yaml'), join(folder, 'data')];
      const write = (content: Yaml): void =>
        writeFileSync(configFile, `${toYaml(content)}${secrets ? `\nnats: {caFile: ${secrets.caFile}}\n` : ''}`);
      write(config);
      if (secrets)
        joinToken ??= fleet.muster(['token', 'create', '--role', 'agent']).then(({ stdout }) => stdout.trim());
      const env = { ...(joinToken && { MUSTER_TOKEN: await joinToken }), ...own.env };
      const command = ['agent', '--config', configFile, '--data-dir', dataDir];
      const agent = await startMember(command, inFleet({ ready: false, ...own, env }));
      function reload(changed: Yaml): void {
        write(changed);
        agent.process.signal('SIGHUP');
      }
      return Object.assign(agent, { configFile, dataDir, reload });
    },
  };

  await Promise.all(
    [...(options.services ?? SERVICES), ...(secrets ? ['auth'] : [])].map((name) => fleet.startService(name)),
  );
  return fleet;
}

const toYaml = (value: Yaml): string => (typeof value === 'string' ? value : stringify(value));
