import type { ServiceHealth } from '@muster/contracts';
import { examples } from '@muster/platform/command';
import type { Client, Filter, WatchedEvent } from '@muster/sdk/client';
import { Option, type Command } from 'commander';
import { addGatewayFlags, addScopeFlags, chosenNamespace, connect } from '../connect.ts';
import { meshFlag, nameFlag, outputFlag, selectorFlag, sinceFlag, stateFlag } from '../flags.ts';
import { followItems, interruption, type Step } from '../follow.ts';
import { health, services } from '../listings/listing.ts';
import type { TargetFlags } from '../listings/targets.ts';
import { eventLines, totalsLine } from '../output/event-line.ts';
import { print, tell, toJsonLine } from '../output/print.ts';
import { StaleWarnings } from '../staleness.ts';
import { sinceOf } from '../times.ts';

type WatchFlags = TargetFlags &
  Readonly<{ workload?: string; since?: string; durable?: string; totals?: boolean; output?: string }>;

/** Filters that no subject can express. */
const CONTENT_FILTERS = ['selector', 'agent', 'mesh', 'state'];

export function define(command: Command): void {
  command
    .description(
      "Print each workload's state, then every change, a line each. If the gateway restarts, the watch goes on " +
        'where it was.',
    )
    .action(watch);
  addScopeFlags(command, 'only this namespace, in place of all')
    .addOption(selectorFlag())
    .addOption(nameFlag('--service <name>', "only this service's workloads"))
    .addOption(nameFlag('--workload <name>', 'only this workload'))
    .addOption(nameFlag('--agent <name>', 'only those that this agent reports for'))
    .addOption(meshFlag('only those in this mesh'))
    .addOption(stateFlag('only these states, as in unready,dead'))
    .addOption(sinceFlag('start with the changes since a time'))
    .addOption(
      nameFlag('--durable <name>', 'go on where the last watch of this name stopped').conflicts(CONTENT_FILTERS),
    )
    .addOption(
      new Option('--totals', "print each service's totals by state").conflicts([
        ...CONTENT_FILTERS,
        ...['workload', 'since', 'durable'],
      ]),
    )
    .addOption(outputFlag(['json']));
  examples(addGatewayFlags(command), {
    'Everything, in all namespaces': 'muster watch',
    'One service, from a quarter of an hour ago': 'muster watch --service web -n shop --since 15m',
    'Events for a script, one JSON object a line': 'muster watch -o json | jq -r \'.workload + " " + .state\'',
    'A log that misses nothing while it is stopped': 'muster watch --durable audit -o json >> health.log',
  });
}

async function watch(given: WatchFlags): Promise<void> {
  const flags = { ...given, since: sinceOf(given.since) };
  const { selector: labelSelector, service, workload, agent, mesh, state, since } = flags;
  const namespace = flags.allNamespaces === true ? undefined : chosenNamespace(flags);
  const client = connect(flags);
  void new StaleWarnings().follow(client);
  if (flags.durable !== undefined) return watchDurably(client, flags.durable, namespace, flags);
  if (flags.totals === true) return watchTotals(client, { namespace, service }, flags);

  const filter = { namespace, labelSelector, service, workload, agent, mesh, state, since };
  const signals = client.watch(filter, { signal: interruption() });
  let format = flags.output === 'json' ? toJsonLine : eventLines();
  for await (const step of followItems(health, signals, { hasSnapshot: since === undefined })) {
    if (step.type === 'snapshot') {
      if (flags.output !== 'json') format = eventLines(step.items);
      if (step.items.length === 0) tell('No workloads to show yet. Waiting for changes.');
    } else warnOfGap(step.item);
    print(itemsOf(step).map(format));
  }
}

const itemsOf = <Item>(step: Step<Item>): Item[] => (step.type === 'snapshot' ? step.items : [step.item]);

function warnOfGap({ gap, namespace, workload }: WatchedEvent): void {
  if (gap) tell(`Earlier changes of ${namespace}/${workload} are no longer kept, and may have been missed.`);
}

async function watchTotals(client: Client, filter: Filter, { output }: WatchFlags): Promise<void> {
  const format: (totals: ServiceHealth) => string = output === 'json' ? toJsonLine : totalsLine;
  for await (const step of followItems(services, client.watchServices(filter, { signal: interruption() }))) {
    if (itemsOf(step).length === 0) tell('No services to show yet. Waiting for changes.');
    print(itemsOf(step).map(format));
  }
}

async function watchDurably(
  { subscriptions }: Client,
  name: string,
  namespace: string | undefined,
  { service, workload, since, output }: WatchFlags,
): Promise<void> {
  const subscription = await subscriptions.ensure({ namespace, name }, { service, workload, since });
  if (subscription.pending === 0) tell('Nothing new. Waiting for changes.');
  const format = output === 'json' ? toJsonLine : eventLines();
  // An event is acknowledged only once its line has left this process.
  const write = (line: string): Promise<void> =>
    new Promise((resolve, reject) => process.stdout.write(`${line}\n`, (error) => (error ? reject(error) : resolve())));
  const signal = interruption();
  await subscriptions
    .work(
      subscription,
      ({ event }) => {
        warnOfGap(event);
        return write(format(event));
      },
      {
        signal,
        onDisconnect: ({ message }) => tell(`Reconnecting: ${message}.`),
        onReconnect: () => tell('Reconnected.'),
      },
    )
    .catch((error: unknown) => {
      if (!signal.aborted) throw error;
    });
}
