import { machineHealthCheckToPolicy } from '@muster/domain/manifests';
import { nameIn } from '@muster/platform/kube';
import type { Adapter } from '../adapter.ts';
import { bridgedName } from '../imports.ts';
import { Checks } from '../repairs/checks.ts';
import { Repairer } from '../repairs/repairer.ts';
import { Targets } from '../repairs/targets.ts';
import { toUse, toWatch } from '../rights.ts';
import { reportOnChecks } from './check-status.ts';
import { MachineDialect } from './machine-dialect.ts';
import { MachineSource, openManagement } from './machine-source.ts';
import { incumbentVerdictOf } from './marks.ts';
import { CHECKS, clusterKeyOfCheck, clusterKeyOfMachine, CLUSTERS, MACHINES } from './types.ts';

/** MachineHealthChecks become policies, and Machines with their Nodes become the targets. */
export const clusterApi: Adapter = {
  name: 'cluster-api',
  readsSecrets: 'observe',
  rights: {
    observe: toWatch(CLUSTERS, MACHINES, CHECKS),
    manage: [
      toUse(MACHINES, ['patch'], 'status'),
      toUse(CHECKS, ['patch'], 'status'),
      // Some clusters let only those who may delete an object give it an owner.
      toUse(CHECKS, ['patch', 'delete']),
    ],
  },
  open(bridge) {
    const management = openManagement(bridge);
    const { clusters, machines, checksByCluster } = management;
    const checks = new Checks(bridge, management.checks, {
      needs: [clusters],
      nameOf: ({ metadata }) => bridgedName(bridge.cluster, metadata.name),
      translate: (check) => machineHealthCheckToPolicy(check, clusters.get(clusterKeyOfCheck(check))),
    });
    const targets = new Targets(bridge, machines, (key) => {
      const { namespace = '', name } = nameIn(key);
      return { namespace, name: bridgedName(bridge.cluster, name) };
    });
    targets.incumbentOf = (machine) =>
      checksByCluster.values(clusterKeyOfMachine(machine)).every((check) => bridge.manages(check))
        ? undefined
        : incumbentVerdictOf(machine);

    return (term) => {
      const imports = checks.run(term);
      clusters.changes.on(term.scope, ({ key }) => imports.addAll(checksByCluster.keys(key)));
      const targetSource = new MachineSource(term, management, targets);
      targets.run(term, targetSource);
      const dialect = new MachineDialect(bridge, management, checks, targets);
      new Repairer(term, bridge, targets, dialect, 'cluster-api').follow(checks);
      reportOnChecks(term, bridge, { management, checks, targets, targetSource });
    };
  },
};
