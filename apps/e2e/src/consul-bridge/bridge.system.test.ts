import { isInstalled } from '@muster/testing/lab';
import { afterAll, beforeAll, describe } from 'vitest';
import { testAccess } from './access.ts';
import { testAgents } from './agents.ts';
import { testFaults } from './faults.ts';
import { testHosts } from './hosts.ts';
import { testKubernetes } from './kubernetes.ts';
import { startLab } from './lab.ts';
import { testPods } from './pods.ts';

// Servers cost more to start than these tests to run, so all share them.
describe.runIf(isInstalled('consul'))('with credentials', () => {
  const lab = {};
  beforeAll(async () => void Object.assign(lab, await startLab()));
  const group = (tests) => () => {
    afterAll(() => lab.clear());
    tests(lab);
  };

  describe('a managed pod', group(testPods));
  describe("on its node's agent", group(testAgents));
  describe('a Consul that demands a token and a client certificate', group(testAccess));
  describe('workloads that are no pods', group(testHosts));
  describe('under faults, the bridge', group(testFaults));
  describe.runIf(isInstalled('kubernetes'))('a Service with legacy and managed pods', group(testKubernetes));
});
