import { kinds } from '@muster/contracts';
import * as z from 'zod';
import { orBlank } from '../schema/building.ts';
import { unknownPorts } from '../schema/checks.ts';
import { fields } from '../schema/fields.ts';
import { nativeKind } from './kind.ts';
import { instanceFields } from './workload.ts';

export const workloadGroup = nativeKind(kinds.WorkloadGroup, {
  description: 'A template for the workloads that agents register.',
  spec: z.strictObject({
    template: z
      .strictObject({ ...instanceFields, labels: fields.labels.optional(), annotations: fields.annotations.optional() })
      .optional()
      .describe("What each of the group's workloads starts from. The agent's file wins over it."),
    checks: fields.checks.optional(),
    cleanupAfter: orBlank(fields.cleanupAfter.optional()),
  }),
  advise({ spec }, warn) {
    for (const { path, message } of unknownPorts(spec.checks, spec.template.ports)) {
      warn(['spec', 'checks', ...path], `unless each agent adds it, ${message}`);
    }
  },
});
