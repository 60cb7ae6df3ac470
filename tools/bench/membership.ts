import { kinds, MeshMember } from '@muster/contracts';
import { DEFAULT_MESH, findCondition, SOLE_NAME } from '@muster/domain/model';
import { Bus } from '@muster/platform/nats';
import { Host, type Scope } from '@muster/platform/runtime';
import { applyResource, Store } from '@muster/platform/store';
import { MeshView } from '@muster/views/mesh';
import pLimit from 'p-limit';
import { percentile, waitFor, type Benchmark } from './benchmark.ts';
import { startNats, startService } from './processes.ts';

const JOINS = 200;

/** From writing a MeshMember until a watcher sees it ready, in a small mesh and in one ten times the size. */
export const membership: Benchmark = async ({ scope, scale }) => ({
  joinAmong500Ms: { muster: await timeJoins(scope.child(), 500 * scale) },
  joinAmong5000Ms: { muster: await timeJoins(scope.child(), 5000 * scale) },
});

async function timeJoins(scope: Scope, namespaces: number): Promise<number> {
  const { url } = await startNats(scope);
  await startService(scope, 'membership', url);
  const host = new Host('error');
  scope.defer(() => host.scope.end());
  const store = new Store(Bus.forService(host.context('bench'), { natsUrl: url }));
  const { members } = new MeshView(store);
  store.start();
  await waitFor('the store', () => store.synced);

  const waiting = new Map<string, () => void>();
  members.changes.on(scope, ({ key, current }) => {
    if (findCondition(current?.status.conditions ?? [], 'Ready')?.status === 'True') waiting.get(key)?.();
  });
  async function join(index: number): Promise<number> {
    const metadata = { namespace: `team-${index}`, name: SOLE_NAME };
    const member = MeshMember.create({ metadata, spec: { meshRef: DEFAULT_MESH } });
    const ready = new Promise<void>((resolve) => waiting.set(kinds.MeshMember.keyOf(member), resolve));
    const start = performance.now();
    await Promise.all([applyResource(store.bus, kinds.MeshMember, member), ready]);
    return performance.now() - start;
  }

  const present = Math.ceil(namespaces);
  await pLimit(64).map(Array(present).keys(), join);
  const samples = await pLimit(1).map(Array(JOINS).keys(), (index) => join(present + index));
  await scope.end();
  return percentile(samples, 50);
}
