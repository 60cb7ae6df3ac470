import { PLANTS as OF_CHAOS_RUNS, type Plant } from '../chaos/plants.ts';
import type { FaultKind } from './faults/index.ts';
import type { Promised } from './promises.ts';

type SimulatedPlant = Plant<Promised> & Readonly<{ faults: readonly FaultKind[] }>;

export const PLANTS: Readonly<Record<string, SimulatedPlant>> = {
  'acknowledge-early': { ...OF_CHAOS_RUNS['acknowledge-early'], faults: ['lose-power'] },
  'drop-batch': { ...OF_CHAOS_RUNS['drop-batch'], faults: ['skew-agent'] },
  'skip-fence': { ...OF_CHAOS_RUNS['skip-fence'], faults: ['pause-service', 'cut-service'] },
  // A write that got no answer is taken for stored.
  'trust-silence': {
    file: 'libs/platform/store/src/resources.ts',
    text: 'const result = await this.#store(key, wanted, options);',
    replacement: `const result = await Promise.race([
      this.#store(key, wanted, options),
      new Promise((resolve) => this.clock.after(50, () => resolve(this.#result(key, 'created', wanted)))),
    ]);`,
    faults: ['lose-power'],
    breaks: 'no acknowledged write is lost',
  },
  'forget-actions': {
    file: 'apps/agent/src/actions/actions.ts',
    text: '(await this.#recall(request.id)) ?? ',
    replacement: '',
    faults: ['lose-messages', 'repeat-messages'],
    breaks: 'no action runs twice',
  },
  'ignore-budget': {
    file: 'libs/domain/remediation/src/obstacles.ts',
    text: 'if (!isOpen) {',
    replacement: 'if (false) {',
    faults: ['power-off-host'],
    breaks: 'no repair starts while its budget is shut',
  },
  'ignore-dependency': { ...OF_CHAOS_RUNS['ignore-dependency'], faults: ['kill-service'] },
  'forget-incidents': { ...OF_CHAOS_RUNS['forget-incidents'], faults: ['restart-service'] },
  'ping-seldom': {
    file: 'libs/domain/peers/src/watcher.ts',
    text: 'const PING_MS = 200;',
    replacement: 'const PING_MS = 400;',
    faults: ['power-off-host'],
    breaks: 'a dead host leaves traffic within a second',
  },
  'trust-peers': {
    file: 'apps/health-aggregation/src/dead-hosts.ts',
    text: '!ping.isAnswered && ',
    replacement: '',
    faults: ['cut-from-peers'],
    breaks: 'a live host is never taken for dead',
  },
  // A watch that has been away goes on from the present.
  'skip-backlog': {
    file: 'libs/platform/store/src/watch.ts',
    text: 'from: this.loaded ? Math.min(this.position, lastSequence) + 1',
    replacement: 'from: this.loaded ? lastSequence + 1',
    faults: ['cut-service'],
    breaks: 'what is stored is delivered',
  },
};
