import { kinds } from '@muster/contracts';
import { isSame } from '@muster/contracts/core';
import { selects } from '@muster/domain/remediation';
import { PassScheduler } from '../pass-scheduler.ts';

/** One replica's table: behind the store, and written by compare-and-set. */
function tableOf(replica, store, onChange) {
  const rows = new Map(store.rows);
  const take = (key, row) => {
    if (!row || row.sequence <= (rows.get(key)?.sequence ?? 0)) return;
    const previous = rows.get(key)?.value;
    rows.set(key, row);
    onChange(key, row.value, previous);
  };
  const table = {
    take,
    values: () => [...rows.values()].flatMap(({ value }) => value ?? []),
    get: (key) => rows.get(key)?.value,
    sequenceOf: (key) => rows.get(key)?.sequence ?? 0,
    async refresh(key) {
      await replica.hop();
      take(key, store.rows.get(key));
    },
    async update(key, decide) {
      for (;;) {
        const next = decide(table.get(key));
        if (isSame(next, table.get(key))) return next;
        const expected = table.sequenceOf(key);
        await replica.hop();
        const row = expected === (store.rows.get(key)?.sequence ?? 0) && store.write(key, next, replica);
        await replica.hop();
        if (row) return (take(key, row), next);
        await table.refresh(key);
      }
    },
  };
  return table;
}

function queueOf(replica, world, pass) {
  const [running, due] = [new Map(), new Map()];
  const addAt = (key, at) => {
    if (at >= (due.get(key) ?? Infinity)) return;
    due.set(key, at);
    replica.at(at, () => due.get(key) === at && run(key));
  };
  async function run(key) {
    due.delete(key);
    if (running.has(key)) return running.set(key, true);
    running.set(key, false);
    world.passes++;
    const wakeAt = await pass(key).catch((error) => world.breaches.push(error.stack));
    addAt(key, running.get(key) ? world.now : Math.max(world.now, wakeAt));
    running.delete(key);
  }
  return (key, delayMs = 0) => addAt(key, world.now + delayMs);
}

/** A real scheduler that believes that it leads, whoever else does, until it is killed. */
export function startReplica(world) {
  const replica = {
    isAlive: true,
    isLeading: true,
    /** The moment up to which it has certainly seen the workloads. */
    confirmedAt: -Infinity,
    at: (time, action) => world.at(time, () => replica.isAlive && action()),
    hop: () => new Promise((resolve) => replica.at(world.now + world.latency(), resolve)),
  };
  const tables = {
    policies: tableOf(replica, world.policies, (key, policy) => scheduler.onPolicy(key, policy)),
    repairs: tableOf(replica, world.repairs, (key, repair) => scheduler.onRepair(key, repair)),
    events: tableOf(replica, world.events, (_, current, previous) => scheduler.onWorkload(previous, current)),
    brake: tableOf(replica, world.brake, () => scheduler.onBrake()),
  };

  const backlog = { health: [], resources: [] };
  replica.notify = (name, key, row) => {
    const stream = backlog[name === 'events' ? 'health' : 'resources'];
    stream.push(() => tables[name].take(key, row));
    replica.at(world.now + world.latency(), () => stream.shift()?.());
  };

  const exchange = async (act) => {
    await replica.hop();
    const result = act();
    await replica.hop();
    return world.losesAnswer() ? { state: 'retry', message: 'no answer', output: '' } : result;
  };
  const executor = {
    async blockingReason(event) {
      await replica.hop();
      while (backlog.health.length > 0) backlog.health.shift()();
      replica.confirmedAt = world.now;
      return world.blocked.get(event.workload);
    },
    send: (repair) => exchange(() => world.receive(repair)),
    poll: () => exchange(() => ({ state: 'accepted', message: '', output: 'done' })),
    retire: async (event) => world.remove(event.workload),
  };

  const deadlines = new Map();
  const scheduler = new PassScheduler(
    {
      ...tables,
      executor,
      now: () => world.now,
      newUid: () => `uid-${++world.serial}`,
      isLeading: () => replica.isLeading,
      brake: () => tables.brake.get('brake'),
      event: tables.events.get,
      targetsOf: (policy) => tables.events.values().filter((event) => selects(policy, event)),
      repairsOf: (_, workload) => tables.repairs.values().filter(({ spec }) => spec.workload === workload),
    },
    {
      policy: queueOf(replica, world, (key) => scheduler.passPolicy(key)),
      repair: queueOf(replica, world, (key) => scheduler.passRepair(key)),
      target(key, uid, at) {
        deadlines.set(key + uid, at);
        if (at !== undefined) replica.at(at, () => deadlines.get(key + uid) === at && scheduler.onDue(key, uid));
      },
    },
  );
  for (const policy of tables.policies.values()) scheduler.onPolicy(kinds.RemediationPolicy.keyOf(policy), policy);
  for (const repair of tables.repairs.values()) scheduler.onRepair(kinds.Remediation.keyOf(repair), repair);
  world.replicas.push(replica);
  return replica;
}
