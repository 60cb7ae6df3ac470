import { healthEvents } from '@muster/contracts';
import { trafficRoleOf } from '@muster/domain/traffic';
import { readSettings, type Context } from '@muster/platform/runtime';
import type { Store } from '@muster/platform/store';
import { openTraffic, viewSettings, type TrafficView } from '@muster/views/traffic';
import { FLEET_NAMESPACE } from '../chaos/history.ts';
import { compare, type States } from '../chaos/states.ts';
import { Program } from './program.ts';
import type { Stage } from './stage.ts';

/** The view of who gets traffic, as the router, DNS and every other output hold it. */
export class Output {
  readonly program: Program;
  #view: TrafficView | undefined;

  /** A subscriber is owed every event, so it must never be killed. */
  constructor(
    private readonly stage: Stage,
    name: string,
    natsUrl: string,
    readonly isSubscriber: boolean,
  ) {
    this.program = new Program(stage, name, name, (context) => this.#open(context, natsUrl));
  }

  get states(): States {
    const instances = [...(this.#view?.instances() ?? [])].filter(({ namespace }) => namespace === FLEET_NAMESPACE);
    return new Map(instances.map(({ workload, state }) => [workload, state]));
  }

  differences(truth: States): string[] {
    const { name } = this.program;
    return this.#view?.store.synced ? compare(name, this.states, truth) : [`${name} is not in step with the store`];
  }

  #open(context: Context, natsUrl: string): void {
    const view = (this.#view = openTraffic(context, { ...readSettings(viewSettings, {}), natsUrl }));
    view.changes.on(context.scope, ({ workload, current }) => {
      const isRouted = current !== undefined && trafficRoleOf(current) === 'routable';
      this.stage.note({ type: 'traffic', output: context.name, workload, isRouted });
    });
    if (this.isSubscriber) this.#noteEvents(context, view.store);
    view.store.start();
  }

  #noteEvents({ scope, name: subscriber }: Context, store: Store): void {
    const { note } = this.stage;
    const table = store.table(healthEvents);
    table.clearing.on(scope, () => note({ type: 'reset', subscriber }));
    table.changes.on(scope, ({ current, final }) => {
      const event = current ?? final;
      if (event) note({ type: 'event', subscriber, isDurable: false, gap: false, event });
    });
    let syncedEpoch = '';
    table.watch.changes.on(scope, () => {
      const { synced, epoch } = table.watch;
      if (!synced) return;
      note({ type: epoch === syncedEpoch ? 'reconnected' : 'synced', subscriber });
      syncedEpoch = epoch;
    });
  }
}
