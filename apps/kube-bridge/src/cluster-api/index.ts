import { machineHealthCheckToPolicy } from '@muster/domain/manifests';
import type { Adapter } from '../adapter.ts';
import { bridgedName, bridgedPlace } from '../imports.ts';
import { isIncumbents, MachineChecks } from '../repairs/machine-checks.ts';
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
    const checks = new MachineChecks(bridge, management.checks, {
      needs: [clusters],
      nameOf: ({ metadata }) => bridgedName(bridge.cluster, metadata.name),
      translate: (check) => machineHealthCheckToPolicy(check, clusters.get(clusterKeyOfCheck(check))),
    });
    const targets = new Targets(bridge, machines, (key) => bridgedPlace(bridge.cluster, key));
    targets.incumbentOf = (machine) =>
      checksByCluster.values(clusterKeyOfMachine(machine)).some(isIncumbents) ? incumbentVerdictOf(machine) : undefined;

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
