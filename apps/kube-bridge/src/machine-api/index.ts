import { openShiftCheckToPolicy } from '@muster/domain/manifests';
import type { Adapter } from '../adapter.ts';
import { bridgedName, bridgedPlace } from '../imports.ts';
import { NODES } from '../nodes/types.ts';
import { MachineChecks } from '../repairs/machine-checks.ts';
import { Repairer } from '../repairs/repairer.ts';
import { Targets } from '../repairs/targets.ts';
import { CLUSTER_VERSIONS, upgradeGuard } from '../repairs/upgrade-guard.ts';
import { toUse, toWatch } from '../rights.ts';
import { countDiffering, reportOnChecks } from './check-status.ts';
import { MachineDialect } from './machine-dialect.ts';
import { MachineSource, nodeNameOf } from './machine-source.ts';
import { CHECKS, MACHINES } from './types.ts';

/** OpenShift's MachineHealthChecks become policies, and its Machines with their Nodes become the targets. */
export const machineApi: Adapter = {
  name: 'machine-api',
  rights: {
    observe: toWatch(MACHINES, CHECKS, NODES, CLUSTER_VERSIONS),
    manage: [toUse(MACHINES, ['patch', 'delete']), toUse(CHECKS, ['patch'], 'status')],
  },
  open(bridge) {
    const { informers, cluster } = bridge;
    const [machines, nodes] = [informers.of(MACHINES), informers.of(NODES)];
    const machinesByNode = machines.index((machine) => [nodeNameOf(machine)]);
    const checks = new MachineChecks(bridge, informers.of(CHECKS), {
      needs: [],
      nameOf: ({ metadata }) => bridgedName(cluster, metadata.name),
      translate: openShiftCheckToPolicy,
    });
    const targets = new Targets(bridge, machines, (key) => bridgedPlace(cluster, key));
    // OpenShift has its users pause their checks for an upgrade, but one that is Muster's is paused already.
    const upgrade = upgradeGuard(bridge);

    return (term) => {
      targets.guard(term.scope, upgrade);
      checks.run(term);
      targets.run(term, new MachineSource(term, nodes, targets, machinesByNode));
      const dialect = new MachineDialect(term, bridge, checks, targets);
      new Repairer(term, bridge, targets, dialect, 'machine-api').follow(checks, () => countDiffering(checks));
      reportOnChecks(term, checks);
    };
  },
};
