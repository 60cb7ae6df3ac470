import { describe, expect, it } from 'vitest';
import { CLUSTER_NAME, EXTERNAL, HEALTH, MACHINES, OWNER } from './machines.ts';
import { conditionIn, createObject, createTemplate, endpointOf, repairsOf, setReady, templateRef } from './repairs.ts';

export function testRequests(lab) {
  const place = (name) => ({ namespace: 'default', name });
  const requestFor = (name) => lab.kube.api.get(endpointOf('Reboot'), place(name));
  const untilRequested = (name) => expect.poll(() => requestFor(name)).toBeDefined();
  const withTemplate = (name) => ({ remediation: { templateRef: templateRef('Reboot', name) } });

  describe('requests from a template', () => {
    it('says that the template is missing, and makes the request once it is there', async () => {
      const cluster = await lab.cluster('ext');
      await cluster.addCheck(withTemplate('ext'));
      await setReady(lab.home, 'ext-0', 'False');
      await expect
        .poll(() => cluster.condition('ext-0', EXTERNAL))
        .toMatchObject({
          reason: 'RemediationTemplateNotFound',
          message: 'there is no RebootTemplate default/ext; create it',
        });
      await expect
        .poll(async () =>
          conditionIn((await cluster.status())?.deprecated.v1beta1.conditions, 'ExternalRemediationTemplateAvailable'),
        )
        .toMatchObject({ status: 'False' });

      await createTemplate(lab.kube, 'Reboot', place('ext'));
      await lab.later(() => cluster.condition('ext-0', EXTERNAL)).toMatchObject({ reason: 'WaitingForRemediation' });
      expect(await requestFor('ext-0')).toMatchObject({
        spec: { force: true },
        metadata: {
          labels: { [CLUSTER_NAME]: 'ext' },
          annotations: {
            'cluster.x-k8s.io/cloned-from-name': 'ext',
            'cluster.x-k8s.io/cloned-from-groupkind': 'RebootTemplate.fence.example',
          },
          ownerReferences: [{ kind: 'Machine', name: 'ext-0' }],
        },
      });
      expect(await cluster.condition('ext-0', OWNER)).toBeUndefined();

      await lab.kube.api.delete(endpointOf('Reboot'), place('ext-0'));
      await untilRequested('ext-0');
      await lab.bridge.stop();
      await lab.kube.api.delete(endpointOf('Reboot'), place('ext-0'));
      await setReady(lab.home, 'ext-0', 'True');
      await lab.bridge.restart();
      await expect.poll(() => cluster.condition('ext-0', HEALTH)).toMatchObject({ status: 'True' });
      expect(await requestFor('ext-0')).toBeUndefined();
    });

    it("takes over Cluster API's request, goes on to the others, and removes each on recovery, budget or not", async () => {
      const cluster = await lab.cluster('mix', { size: 5 });
      await createTemplate(lab.kube, 'Reboot', place('mix'));
      const { apiVersion, kind, metadata } = await cluster.get(MACHINES, 'mix-0');
      const inherited = await createObject(lab.kube, 'Reboot', {
        ...place('mix-0'),
        annotations: { 'cluster.x-k8s.io/cloned-from-name': 'mix' },
        ownerReferences: [{ apiVersion, kind, name: 'mix-0', uid: metadata.uid }],
      });
      const foreign = await createObject(lab.kube, 'Reboot', place('mix-4'));
      for (const node of ['mix-0', 'mix-1']) await setReady(lab.home, node, 'False');
      await cluster.addCheck({
        remediation: { ...withTemplate('mix').remediation, triggerIf: { unhealthyLessThanOrEqualTo: 2 } },
      });
      await untilRequested('mix-1');
      await expect
        .poll(async () => (await repairsOf(lab.fleet, 'mix-0.east'))[0]?.status.steps[0]?.state)
        .toBe('accepted');
      expect(await requestFor('mix-0')).toEqual(inherited);

      for (const node of ['mix-1', 'mix-2', 'mix-3']) await setReady(lab.home, node, 'Unknown', 0);
      await lab.untilHealthy(cluster, 1);
      await setReady(lab.home, 'mix-0', 'True');
      await expect.poll(() => requestFor('mix-0')).toBeUndefined();
      expect(await requestFor('mix-1')).toBeDefined();

      await lab.bridge.stop();
      await setReady(lab.home, 'mix-1', 'True');
      await lab.bridge.restart();
      await expect.poll(() => requestFor('mix-1')).toBeUndefined();
      expect(await requestFor('mix-4')).toEqual(foreign);
    });
  });
}
