import { beforeAll, describe } from 'vitest';
import { testAdmission } from './admission.ts';
import { testIncumbent } from './incumbent.ts';
import { describeWithKubernetes } from './lab.ts';
import { testMaistra } from './maistra.ts';
import { startMeshLab } from './meshes.ts';
import { testResources, testRightsCommand } from './resources.ts';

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
