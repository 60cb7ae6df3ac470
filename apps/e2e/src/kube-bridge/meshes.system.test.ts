import { beforeAll, describe } from 'vitest';
import { testAdmission } from './test/admission.ts';
import { testIncumbent } from './test/incumbent.ts';
import { describeWithKubernetes } from './test/lab.ts';
import { testMaistra } from './test/maistra.ts';
import { startMeshLab } from './test/meshes.ts';
import { testResources, testRightsCommand } from './test/resources.ts';

testRightsCommand();

// They share a cluster and a fleet, and go the way of an installation: from nothing to the webhook.
describeWithKubernetes('a cluster', () => {
  const lab = {};

  beforeAll(async () => void Object.assign(lab, await startMeshLab()));

  describe("with Muster's kinds", () => testResources(lab));
  describe("beside Maistra's operator", () => testIncumbent(lab));
  describe("in place of Maistra's operator", () => testMaistra(lab));
  describe('with the admission webhook', () => testAdmission(lab));
});
