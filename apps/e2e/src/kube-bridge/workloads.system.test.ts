import { beforeAll, describe } from 'vitest';
import { installDefinitions } from './crds.ts';
import { ENTRIES, GROUPS, testIstio } from './istio.ts';
import { describeWithKubernetes, startKubernetes, withFleetForEachTest } from './lab.ts';
import { testPods } from './pods.ts';
import { CORE, SLICES } from './services.ts';
import { testSlices } from './slices.ts';

describeWithKubernetes('workloads', () => {
  const lab = {};

  beforeAll(async () => {
    lab.kube = await startKubernetes({
      controllers: ['endpointslice'],
      swept: [ENTRIES, GROUPS, ...['services', 'pods', 'nodes'].map(CORE), SLICES],
      install: (kube) => installDefinitions(kube, 'istio', [ENTRIES, GROUPS]),
    });
  });
  withFleetForEachTest(lab, { services: ['registration', 'health-aggregation', 'membership', 'gateway'] });

  describe("Istio's entries", () => testIstio(lab));
  describe('EndpointSlices', () => testSlices(lab));
  describe('pods', () => testPods(lab));
});
