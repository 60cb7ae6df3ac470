import { beforeAll, describe } from 'vitest';
import { testIstio } from './istio.ts';
import { describeWithKubernetes, startLab } from './lab.ts';
import { testPods } from './pods.ts';
import { testSlices } from './slices.ts';

// They share a cluster and a fleet, and each has the only bridge while it runs.
describeWithKubernetes('workloads', () => {
  const lab = {};

  beforeAll(async () => {
    const services = ['registration', 'health-aggregation', 'membership', 'gateway'];
    Object.assign(lab, await startLab({ controllers: ['endpointslice'], services }));
  });

  describe("Istio's entries", () => testIstio(lab));
  describe('EndpointSlices', () => testSlices(lab));
  describe('pods', () => testPods(lab));
});
