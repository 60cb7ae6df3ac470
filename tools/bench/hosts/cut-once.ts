// For namespaces.system.test.ts: stops one agent of three and cuts off another host, and prints what came of it.
import { SECOND } from '@muster/contracts/core';
import { Scope } from '@muster/platform/runtime';
import { waitFor } from '../benchmark.ts';
import { enterOwnNetwork } from './network.ts';
import { Rig } from './rig.ts';

enterOwnNetwork();
const scope = new Scope(console.error);
const rig = await Rig.start(scope, 4);
const [dead, stopped] = rig.hosts;
if (!dead || !stopped) throw new Error('the rig lacks hosts');
stopped.agent.signal('SIGSTOP');
await scope.sleep(2 * SECOND);
stopped.agent.signal('SIGCONT');
dead.network.cut();
await waitFor('the dead host to be noticed', () => rig.stateOf(dead) === 'unknown');
const connected = rig.latest.get(dead.name)?.event.conditions.find(({ type }) => type === 'Connected');
dead.network.mend();
await rig.whenWell();
const states = (await rig.client.history({ namespace: 'default', name: stopped.name })).map(({ state }) => state);
console.log(JSON.stringify({ connected, states }));
await scope.end();
