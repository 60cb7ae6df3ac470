import { isInstalled } from '@muster/testing/lab';
import { afterAll, beforeAll, describe } from 'vitest';
import { testAccess } from './test/access.ts';
import { testAgents } from './test/agents.ts';
import { testFaults } from './test/faults.ts';
import { testHosts } from './test/hosts.ts';
import { testKubernetes } from './test/kubernetes.ts';
import { startLab } from './test/lab.ts';
import { testPods } from './test/pods.ts';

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
