import { kinds } from '@muster/contracts';
import * as z from 'zod';
import { orBlank, report } from '../schema/building.ts';
import { unknownPorts } from '../schema/checks.ts';
import { refusePortsOnSocket, requireTwoFamilies, secondaryAddress } from '../schema/endpoints.ts';
import { fields } from '../schema/fields.ts';
import { nativeKind } from './kind.ts';
import { observation } from './observation.ts';
import { probeFrom, requireProbeable } from './probe-from.ts';

/** What a workload and a group's template have in common. */
export const instanceFields = {
  service: orBlank(fields.service.optional()),
  ports: fields.ports.optional(),
  tags: fields.tags.optional(),
  reporting: orBlank(fields.reporting.optional()),
  locality: fields.locality.optional(),
  network: fields.network.optional(),
  weight: fields.weight.optional(),
  serviceAccount: fields.serviceAccount.optional(),
  failOpen: fields.failOpen.optional(),
  flapHold: fields.flapHold.optional(),
};

export const workload = nativeKind(kinds.Workload, {
  description: 'One instance of a service, or one machine.',
  spec: z
    .strictObject({
      address: orBlank(fields.address.optional()),
      ...instanceFields,
      secondaryAddress: secondaryAddress.optional(),
      checks: fields.checks.optional(),
      probeFrom: probeFrom.optional(),
      cleanupAfter: orBlank(fields.cleanupAfter.optional()),
      consul: fields.consul.optional(),
      observed: observation.optional(),
    })
    .check(refusePortsOnSocket, requireTwoFamilies, requireProbeable, (payload) => {
      const { checks = [], ports = {} } = payload.value;
      for (const { path, message } of unknownPorts(checks, ports)) report(payload, ['checks', ...path], message);
    }),
  status: { agentChecks: fields.checks },
  advise({ spec }, warn) {
    if (spec.reporting !== 'ignored' || spec.checks.length === 0) return;
    warn(['spec', 'checks'], 'never run, because reporting is ignored; remove them, or change reporting');
  },
});
