import { kinds } from '@muster/contracts';
import { startHttpServer } from '@muster/testing';
import { describe, expect, it } from 'vitest';
import { MANAGED } from './machines.ts';
import { createNode, NODES, setReady, TIMED_OUT } from './repairs.ts';

export function testNativePolicies(lab, { ref, request, createPool, untilRequested, untilRemoved, untilStep }) {
  describe('a native policy on Nodes', () => {
    const policy = (pool, steps) => ({
      apiVersion: 'muster.dev/v1',
      kind: 'RemediationPolicy',
      metadata: { name: pool },
      spec: {
        selector: { matchLabels: { 'muster.dev/kind': 'Node', pool } },
        unhealthyConditions: [{ type: 'node/Ready', status: 'False', timeout: '1m' }],
        steps,
      },
    });

    it('writes only for a Node that is managed, and clears its request away when it is deleted', async () => {
      await createPool('own');
      await lab.fleet.apply(policy('own', [{ template: ref('Reboot'), timeout: '0s' }]));
      await setReady(lab.kube, 'own-0', 'False');
      await untilStep('own-0', { message: expect.stringContaining('the Node is not managed; annotate it') });
      expect(await request('own-0')).toBeUndefined();

      await lab.kube.api.patch(NODES, { name: 'own-0' }, { metadata: { annotations: MANAGED } });
      await lab.later(() => request('own-0')).toBeDefined();
      await lab.fleet.client().delete(kinds.RemediationPolicy, { namespace: 'default', name: 'own' });
      await untilRemoved('own-0');
    });

    it('escalates when a step times out', async () => {
      await createNode(lab.kube, 'timed', { labels: { pool: 'timed' }, annotations: MANAGED });
      await lab.fleet.apply(
        policy('timed', [
          { template: ref('Reboot'), timeout: '3s' },
          { template: ref('Wipe'), timeout: '0s' },
        ]),
      );
      await setReady(lab.kube, 'timed', 'False');
      await untilRequested('timed');
      await lab.later(() => request('timed', 'Wipe')).toBeDefined();
      expect((await request('timed')).metadata.annotations).toHaveProperty([TIMED_OUT]);
      await setReady(lab.kube, 'timed', 'True');
      await Promise.all([untilRemoved('timed'), untilRemoved('timed', 'Wipe')]);
    });

    it('calls a webhook', async () => {
      const server = await startHttpServer();
      await createPool('hook');
      const webhook = {
        apiVersion: 'muster.dev/v1',
        kind: 'Webhook',
        metadata: { name: 'hook' },
        spec: { url: server.url },
      };
      await lab.fleet.apply([webhook, policy('hook', [{ webhook: { name: 'hook' } }])]);
      await setReady(lab.kube, 'hook-0', 'False');
      await untilStep('hook-0', { state: 'accepted' });
      expect(server.requests).toHaveLength(1);
    });
  });
}
