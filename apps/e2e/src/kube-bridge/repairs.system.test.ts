import { beforeAll, beforeEach, expect } from 'vitest';
import { installDefinitions } from './crds.ts';
import { describeWithKubernetes, startKubernetes, withFleetForEachTest } from './lab.ts';
import { testHandOver } from './machine-hand-over.ts';
import { testRequests } from './machine-requests.ts';
import { testVerdicts } from './machine-verdicts.ts';
import { clusterApiTypes, createCluster, installClusterApi, OWNER } from './machines.ts';
import { NHC, testNodes } from './node-checks.ts';
import { GUARD_TYPES, installOpenShift } from './node-guards.ts';
import { installOlm, OPERATOR_TYPES } from './node-hand-over.ts';
import { MACHINE_API_TYPES, testOpenShiftMachines } from './openshift-machines.ts';
import { endpointOf, installRemediators, NODES, policyOf } from './repairs.ts';
import { testOutages, testWorkloadClusters } from './workload-clusters.ts';

// `kube` is the management cluster. `home` holds the Machines' Nodes, and an older Cluster API of its own.
describeWithKubernetes('with credentials', () => {
  const lab = {
    cluster: (name, options) => createCluster(lab.kube, lab.home, name, options),
    untilHealthy: (cluster, count, poll = expect.poll) =>
      poll(() => cluster.status()).toMatchObject({ currentHealthy: count }),
    untilMarked: (cluster, machine, poll = expect.poll) =>
      poll(() => cluster.condition(machine, OWNER)).toMatchObject({ status: 'False' }),
    untilPolicy: (check, spec) => expect.poll(() => policyOf(lab.fleet, `${check}.east`)).toMatchObject({ spec }),
    untilState: (machine, state, poll = expect.poll) =>
      poll(() => lab.fleet.health(`${machine}.east`)?.state).toBe(state),
  };

  beforeAll(async () => {
    [lab.kube, lab.home] = await Promise.all([
      startKubernetes({
        swept: [
          ...OPERATOR_TYPES,
          ...GUARD_TYPES,
          ...clusterApiTypes(),
          ...MACHINE_API_TYPES,
          NHC,
          NODES,
          ...['Reboot', 'Wipe'].map(endpointOf),
        ],
        install: (kube) =>
          Promise.all([
            installClusterApi(kube),
            installDefinitions(kube, 'medik8s', [NHC]),
            installRemediators(kube),
            installDefinitions(kube, 'machine-api', MACHINE_API_TYPES),
            installOpenShift(kube),
            installOlm(kube),
          ]),
      }),
      startKubernetes({
        swept: [...clusterApiTypes('v1beta1'), NODES],
        install: (home) => installClusterApi(home, 'v1beta1'),
      }),
    ]);
  });
  withFleetForEachTest(lab, {
    services: ['registration', 'health-aggregation', 'remediation', 'gateway'],
    secured: true,
  });
  beforeEach(async () => {
    lab.bridge = await lab.startBridge(['--adapters', 'cluster-api,medik8s']);
  });

  testNodes(lab);
  testWorkloadClusters(lab);
  testVerdicts(lab);
  testRequests(lab);
  testHandOver(lab);
  testOutages(lab);
  testOpenShiftMachines(lab);
});
