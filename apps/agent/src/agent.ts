import { defaultDataDir, Reporter, withSecret, type Introduction, type Workloads } from '@muster/agent/session';
import type { CheckResult } from '@muster/contracts';
import { isSame, MusterError, SECOND } from '@muster/contracts/core';
import { Bus } from '@muster/platform/nats';
import {
  limitHeap,
  listenForEndpoints,
  logFailure,
  logSettings,
  readSettings,
  runProcess,
  type Context,
  type Counter,
  type Flags,
  type Host,
} from '@muster/platform/runtime';
import { ActionLog } from './actions/action-log.ts';
import { Actions } from './actions/actions.ts';
import { folderAgeMs } from './actions/folder-age.ts';
import { thisHost } from './config/host.ts';
import { readConfig, type AgentConfig } from './config/load.ts';
import type { LocalAgent } from './consul/local.ts';
import { Monitors } from './monitors.ts';
import { Peers, type PeerSettings } from './peers/peers.ts';
import { ResultsFile } from './results-file.ts';
import { AGENT_PORT, agentSettings } from './settings.ts';

/** Results that do not change are saved too, so that after a crash their age shows that they were still current. */
const SAVE_EVERY_MS = 30 * SECOND;

function logWarnings({ log }: Context, { warnings }: AgentConfig): void {
  for (const reason of warnings) log.warn({ reason }, 'a part of the configuration is not used as written');
}

/** Joins the monitors, the actions, the reporter and the saved results. */
class Agent implements LocalAgent {
  readonly monitors: Monitors;
  readonly reporter: Reporter;
  readonly bus: Bus;
  readonly #file: ResultsFile;
  readonly #changes: Counter<'status'>;
  readonly #reloads: Counter<'outcome'>;
  /** What its files say. */
  #written: AgentConfig;
  config: AgentConfig;
  #dismissed = false;

  constructor(
    private readonly context: Context,
    private readonly firstConfig: AgentConfig,
    private readonly version: string,
    dataDir: string,
    peers: PeerSettings | undefined,
    /** Adds what applications have registered. */
    private readonly extend: (written: AgentConfig) => AgentConfig = (written) => written,
  ) {
    const { scope, metrics } = context;
    this.#file = new ResultsFile(dataDir, firstConfig.bus.identity, context.log);
    this.#written = firstConfig;
    this.config = extend(firstConfig);
    const monitors = new Monitors(context.clock, this.config, this.#file.read(), (workload, result) =>
      this.#changed(workload, result),
    );
    this.monitors = monitors;
    // Clean-ups run last first, so by then nothing can start a monitor again.
    scope.defer(() => {
      monitors.stop();
      return this.#dismissed ? this.#file.remove() : this.#save();
    });
    const actions = new Actions(context, {
      actionLog: new ActionLog(dataDir),
      logAgeMs: folderAgeMs(dataDir),
      commandsOf: (workload) => this.config.commands.get(workload),
      afterAction: (workload, succeeded) => monitors.afterAction(workload, succeeded),
    });
    const workloads: Workloads = {
      assign: (placements) => monitors.assign(placements),
      resultsOf: (workload) => monitors.resultsOf(workload),
      runChecks: (workload, check) => monitors.get(workload).runNow(check),
      setTtlCheck: (workload, result) => this.setTtl(workload, result),
      runAction: (request) => actions.handle(request),
      dismissed: () => {
        context.log.info('the agent has left the fleet');
        this.#dismissed = true;
        context.exit();
      },
    };
    const bus = (this.bus = new Bus(context, withSecret(firstConfig.bus, dataDir)));
    this.reporter = new Reporter(bus, this.#introduction(), workloads, peers && new Peers(bus, peers));
    scope.every(SAVE_EVERY_MS, () => void this.#save());

    context.readyWhen('session', () => this.reporter.problem);
    this.#changes = metrics.counter('agent_check_changes_total', "Changes of a check's status or reason", ['status']);
    this.#reloads = metrics.counter('agent_reloads_total', 'Reloads of the configuration', ['outcome']);
    metrics.gauge(scope, 'agent_workloads', 'Workloads whose checks are run', () => monitors.size);
    metrics.gauge(scope, 'agent_refused_workloads', 'Workloads that are refused', () => this.reporter.refusedClaims);
  }

  async reload(load: () => Promise<AgentConfig>): Promise<void> {
    const { log, scope } = this.context;
    try {
      const config = await load();
      if (scope.isOver()) return;
      this.#written = this.#checkReload(config);
      logWarnings(this.context, config);
      this.#reloads.inc({ outcome: 'done' });
      log.info({ workloads: config.claims.length }, 'reloaded the configuration');
    } catch (error) {
      if (scope.isOver()) return;
      this.#reloads.inc({ outcome: 'failed' });
      logFailure(log, error, 'cannot reload the configuration; keeping the one in use');
    }
    this.reconfigure();
  }

  reconfigure(): void {
    this.config = this.extend(this.#written);
    this.monitors.configure(this.config);
    this.reporter.introduce(this.#introduction());
  }

  setTtl(workload: string, result: CheckResult): Promise<void> {
    this.monitors.get(workload).setTtl(result);
    return this.#save();
  }

  #checkReload(config: AgentConfig): AgentConfig {
    const { bus } = this.firstConfig;
    if (!isSame(config.bus.identity, bus.identity)) {
      throw new MusterError('invalid', "the agent's name or namespace has changed; restart the agent");
    }
    if (!isSame(config.bus, bus)) this.context.log.warn('the changed settings under nats take effect on a restart');
    return config;
  }

  #introduction(): Introduction {
    const { claims, serviceAccount, allowRemoteExec } = this.config;
    return { claims, serviceAccount, version: this.version, refusesRemoteExec: !allowRemoteExec };
  }

  #changed(workload: string, result: CheckResult): void {
    this.reporter.report(workload, result);
    void this.#save();
    this.#changes.inc({ status: result.status });
    const fields = { workload, check: result.name, status: result.status, reason: result.message };
    // Writing to the log blocks, so it waits for the report to be on its way.
    setImmediate(() => this.context.log.info(fields, 'a check has changed'));
  }

  async #save(): Promise<void> {
    // The agent that has taken the name may have taken the folder with it.
    if (!this.reporter.isSuperseded) await this.#file.write(() => this.monitors.save());
  }
}

type StartAgent = (host: Host) => Promise<{ url: string; reload: () => Promise<void> }>;

/** Checks the agent's settings and files, and gives the function that starts it in a host. */
export async function prepareAgent(flags: Flags, env: NodeJS.ProcessEnv, version: string): Promise<StartAgent> {
  const settings = readSettings(agentSettings, flags, env);
  const load = (): Promise<AgentConfig> => readConfig(settings, { ...thisHost(), env });
  const config = await load();
  return async (host) => {
    const context = host.context('agent');
    const { identity } = config.bus;
    context.log.info({ agent: `${identity.namespace}/${identity.name}`, version }, 'starting');
    logWarnings(context, config);
    // An agent that cannot have its port must not first take the name from the one that has it.
    const url = await listenForEndpoints(context, settings, AGENT_PORT);
    const dataDir = settings.dataDir ?? defaultDataDir(identity);
    // Only an agent that serves Consul's API pays for its code.
    const consul =
      settings.consulApi === undefined
        ? undefined
        : await (await import('./consul/index.ts')).openConsulApi(context, settings.consulApi, dataDir);
    const peers = settings.leaseOnly ? undefined : settings;
    const agent = new Agent(context, config, version, dataDir, peers, consul?.extend);
    consul?.serve(agent);
    return { url, reload: () => agent.reload(load) };
  };
}

/** Makes this process the agent, until it is told to stop or leaves the fleet. */
export async function runAgent(flags: Flags, version: string): Promise<void> {
  limitHeap('smallest');
  const start = await prepareAgent(flags, process.env, version);
  await runProcess(readSettings(logSettings, flags).logLevel, (host) => {
    const started = start(host);
    // Without a listener the signal would end the process, so there is one from the start.
    process.on('SIGHUP', () => void started.then(({ reload }) => reload()).catch((error: unknown) => host.exit(error)));
    return started;
  });
}
