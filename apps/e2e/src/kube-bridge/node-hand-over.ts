import { reservePort } from '@muster/testing/lab';
import { describe, expect, it } from 'vitest';
import { stepsUnder } from '../support/manual.ts';
import { installDefinitions, typeOf } from './crds.ts';
import { MANAGED } from './machines.ts';
import { createObject, endpointOf, repairsOf, setReady, TIMED_OUT, untilEvent } from './repairs.ts';
import { CORE } from './services.ts';

const NAMESPACE = 'openshift-workload-availability';
const WEBHOOK = 'vnodehealthcheck.kb.io';
const WEBHOOKS = typeOf('admissionregistration.k8s.io', ['v1'], 'ValidatingWebhookConfiguration');
const LEASES = typeOf('coordination.k8s.io', ['v1'], 'Lease');
const OLM = ['Subscription', 'ClusterServiceVersion'].map((kind) => typeOf('operators.coreos.com', ['v1alpha1'], kind));
const ELECTION = { namespace: NAMESPACE, name: 'e1f13584.medik8s.io' };

export const OPERATOR_TYPES = [WEBHOOKS, LEASES, ...OLM];

export async function installOlm(kube) {
  await installDefinitions(kube, 'olm', OLM);
  await kube.api.create(CORE('namespaces'), { metadata: { name: NAMESPACE } });
}

export function testHandOver(lab, { NHC, createCheck, ref, request, lease, status, untilStatus, untilRemoved }) {
  const [handOver, wayBack] = stepsUnder('docs/migrating.md', 'medik8s');
  const escalatingRemediations = ['Reboot', 'Wipe'].map((kind, order) => ({
    order,
    timeout: '1h',
    remediationTemplate: ref(kind),
  }));
  const microTime = (time) => new Date(time).toISOString().replace('Z', '000Z');
  const edit = (name, patch) => lab.kube.api.patch(NHC, { name }, patch);
  const untilDryRun = (node) =>
    lab.later(() => repairsOf(lab.fleet, `${node}.node.east`)).toMatchObject([{ status: { outcome: 'dry-run' } }]);

  async function follow(steps) {
    for (const [, ...args] of steps) await lab.kube.kubectl(args);
  }

  /** What OLM leaves of an operator that has been scaled to zero: a webhook that nobody serves. */
  async function installStoppedOperator(check) {
    const { api } = lab.kube;
    const labels = { [`operators.coreos.com/node-healthcheck-operator.${NAMESPACE}`]: '' };
    for (const { apiVersion, kind, plural } of OLM)
      await api.create(
        { apiVersion, plural },
        { apiVersion, kind, metadata: { namespace: NAMESPACE, name: 'nhc', labels } },
      );
    const webhook = {
      name: WEBHOOK,
      clientConfig: { url: `https://127.0.0.1:${await reservePort()}/validate` },
      rules: [
        {
          apiGroups: [NHC.group],
          apiVersions: NHC.versions,
          operations: ['CREATE', 'UPDATE', 'DELETE'],
          resources: [NHC.plural],
        },
      ],
      failurePolicy: 'Fail',
      sideEffects: 'None',
      admissionReviewVersions: ['v1'],
    };
    const metadata = { generateName: `${WEBHOOK}-`, labels: { 'olm.webhook-description-generate-name': WEBHOOK } };
    await api.create(WEBHOOKS, { metadata, webhooks: [webhook] });
    await expect
      .poll(() => edit(check, { metadata: { labels: { edited: 'yes' } } }).catch(({ message }) => message))
      .toMatch(`failed calling webhook "${WEBHOOK}"`);
  }

  const lead = () =>
    lab.kube.api.create(LEASES, {
      metadata: ELECTION,
      spec: { holderIdentity: 'operator', leaseDurationSeconds: 3600, renewTime: microTime(lab.clock.now()) },
    });

  describe("the manual's steps for medik8s", () => {
    it("hand a check over in mid-repair, past the stopped operator's webhook, and hand it back", async () => {
      const { api } = lab.kube;
      await createCheck('over', { annotations: {}, escalatingRemediations });
      const { apiVersion, kind, metadata } = await api.get(NHC, { name: 'over' });
      const ownerReferences = [{ apiVersion, kind, name: 'over', uid: metadata.uid, controller: false }];
      const asOperator = (node) => ({
        namespace: 'default',
        name: node,
        labels: { 'app.kubernetes.io/part-of': 'node-healthcheck-controller' },
        annotations: { 'remediation.medik8s.io/node-name': node, 'remediation.medik8s.io/template-name': 'any' },
        ownerReferences,
      });
      await setReady(lab.kube, 'over-0', 'False');
      const inherited = await createObject(lab.kube, 'Reboot', asOperator('over-0'));
      await installStoppedOperator('over');

      await follow(handOver);
      expect(await Promise.all(OLM.map((type) => api.get(type, { namespace: NAMESPACE, name: 'nhc' })))).toEqual([
        undefined,
        undefined,
      ]);
      await lab.later(() => lease('over-0')).toBeDefined();
      expect(await request('over-0')).toEqual(inherited);
      await setReady(lab.kube, 'over-0', 'True');
      await untilRemoved('over-0');

      await setReady(lab.kube, 'over-1', 'False');
      await lab.later(() => request('over-1')).toBeDefined();
      const failure = { status: { conditions: [{ type: 'Succeeded', status: 'False' }] } };
      await api.patch(endpointOf('Reboot'), { namespace: 'default', name: 'over-1' }, failure, 'status');
      const remediations = [
        { resource: { kind: 'Reboot' }, templateName: 'any', timedOut: expect.any(String) },
        { resource: { kind: 'Wipe' }, templateName: 'any', started: expect.any(String) },
      ];
      await untilStatus('over', { unhealthyNodes: [{ name: 'over-1', remediations }] });

      await follow(wayBack);
      await lab
        .later(() => repairsOf(lab.fleet, 'over-1.node.east'))
        .toContainEqual(expect.objectContaining({ status: expect.objectContaining({ outcome: 'cancelled' }) }));
      await setReady(lab.kube, 'over-2', 'False');
      await setReady(lab.kube, 'over-1', 'True');
      await untilDryRun('over-2');
      // The operator goes on from these: its owner and annotations on a request, its own Lease, and the steps in the status.
      expect(await request('over-1', 'Wipe')).toMatchObject({ metadata: asOperator('over-1') });
      expect((await request('over-1')).metadata.annotations).toHaveProperty([TIMED_OUT]);
      expect((await lease('over-1')).spec.holderIdentity).toBe('NodeHealthCheck-over');
      expect(await status('over')).toMatchObject({ unhealthyNodes: [{ name: 'over-1', remediations }] });
      expect(await request('over-2')).toBeUndefined();
    });

    it('may be taken in the wrong order, since Muster only observes while the operator runs', async () => {
      await createCheck('both', { annotations: {} });
      await lead();
      await lab.rest(lab.bridge);
      await edit('both', { metadata: { annotations: MANAGED } });
      await untilEvent(lab.kube, 'both', 'OperatorRunning', `${NAMESPACE}/${ELECTION.name}`);
      await setReady(lab.kube, 'both-0', 'False');
      await untilDryRun('both-0');
      expect([await request('both-0'), await status('both')]).toEqual([undefined, undefined]);

      await installStoppedOperator('both');
      const lastRenewal = { leaseDurationSeconds: 15, renewTime: microTime(lab.clock.now() - 28_000) };
      await lab.kube.api.patch(LEASES, ELECTION, { spec: lastRenewal });
      await lab.later(() => request('both-0')).toBeDefined();
      await untilStatus('both', { phase: 'Remediating' });

      await lab.kube.api.delete(LEASES, ELECTION);
      await lead();
      await lab
        .later(() => repairsOf(lab.fleet, 'both-0.node.east'))
        .toContainEqual(expect.objectContaining({ status: expect.objectContaining({ outcome: 'cancelled' }) }));
      expect(await request('both-0')).toBeDefined();
      await follow(handOver.slice(1, 2));
      await expect.poll(() => edit('both', { metadata: { annotations: null } })).toBeDefined();
    });
  });
}
