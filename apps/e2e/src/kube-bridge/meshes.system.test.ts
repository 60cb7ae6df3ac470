import { beforeAll, describe } from 'vitest';
import { testAdmission } from './admission.ts';
import { installDefinitions, OWN_TYPES } from './crds.ts';
import { testIncumbent } from './incumbent.ts';
import { describeWithKubernetes, startKubernetes } from './lab.ts';
import { testMaistra } from './maistra.ts';
import { MEMBERS, meshTools, NAMESPACES, NETWORK_POLICIES, PLANES, ROLE_BINDINGS, ROLLS } from './meshes.ts';
import { testResources } from './resources.ts';

describeWithKubernetes('a cluster', () => {
  const lab = {};
  Object.assign(lab, meshTools(lab));

  beforeAll(async () => {
    lab.kube = await startKubernetes({
      controllers: ['namespace'],
      swept: [...OWN_TYPES, PLANES, MEMBERS, ROLLS, ROLE_BINDINGS, NETWORK_POLICIES, NAMESPACES],
      async install(kube) {
        await installDefinitions(kube, 'maistra', [PLANES, MEMBERS, ROLLS]);
        await kube.api.create(NAMESPACES, { metadata: { name: 'muster-system' } });
      },
    });
  });

  describe("with Muster's kinds", () => testResources(lab));
  describe("beside Maistra's operator", () => testIncumbent(lab));
  describe("in place of Maistra's operator", () => testMaistra(lab));
  describe('with the admission webhook', () => testAdmission(lab));
});
