import { kinds } from '@muster/contracts';
import * as z from 'zod';
import { orBlank } from '../schema/building.ts';
import { fields } from '../schema/fields.ts';
import { nativeKind } from './kind.ts';

export const weightOverride = nativeKind(kinds.WeightOverride, {
  description: 'Replaces the weight of the workload of its name, whoever owns that.',
  spec: z.strictObject({
    weight: fields.weight.describe("The workload's share of its service's traffic. With 0 it gets none."),
    until: orBlank(fields.time.optional()).describe('When it is deleted, in RFC 3339. By default, never.'),
  }),
});
