import { beforeAll } from 'vitest';
import { OWNER } from '../../../kube-bridge/src/cluster-api/marks.ts';
import { CHECKS } from '../../../kube-bridge/src/medik8s/types.ts';
import { installDefinitions } from './crds.ts';
import { describeWithKubernetes, startKubernetes, startLab } from './lab.ts';
import { testRequests } from './machine-requests.ts';
import { testVerdicts } from './machine-verdicts.ts';
import { createCluster, installClusterApi } from './machines.ts';
import { testNodes } from './node-checks.ts';
import { eventually, installRemediators } from './repairs.ts';
import { testOutages, testWorkloadClusters } from './workload-clusters.ts';

// All share two API servers and a fleet. Tests that stop nothing run side by side, since they mostly wait.
describeWithKubernetes('with credentials', () => {
  const lab = {
    cluster: (name, options) => createCluster(lab.kube, lab.home, name, options),
    untilHealthy: (cluster, count) => eventually(cluster.status).toMatchObject({ currentHealthy: count }),
    untilMarked: (cluster, machine) =>
      eventually(() => cluster.condition(machine, OWNER)).toMatchObject({ status: 'False' }),
    untilState: (machine, state) => eventually(() => lab.fleet.health(`${machine}.east`)?.state).toBe(state),
  };

  beforeAll(async () => {
    const services = ['registration', 'health-aggregation', 'remediation', 'gateway'];
    const [own, home] = await Promise.all([startLab({ services, secured: true }), startKubernetes()]);
    await Promise.all([
      installClusterApi(own.kube),
      installClusterApi(home, 'v1beta1'),
      installDefinitions(own.kube, 'medik8s', [{ ...CHECKS, scope: 'Cluster' }]),
      installRemediators(own.kube),
    ]);
    Object.assign(lab, own, { home, bridge: await own.startBridge(['--adapters', 'cluster-api,medik8s']) });
  }, 180_000);

  testNodes(lab);
  testWorkloadClusters(lab);
  testVerdicts(lab);
  testRequests(lab);
  testOutages(lab);
});
