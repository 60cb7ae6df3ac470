import { kinds } from '@muster/contracts';
import { isMap } from '@muster/contracts/core';
import { z } from 'zod';
import { listOf, orBlank } from '../schema/building.ts';
import { fields } from '../schema/fields.ts';
import { LIMITS } from '../schema/limits.ts';
import { nativeKind } from './kind.ts';

/** A template that rendered no labels must not drain a whole namespace. */
const selector = z.preprocess((value, context) => {
  const parts = isMap(value) ? Object.values(value) : [];
  if (parts.length > 0 && parts.every((part) => part === null)) {
    context.addIssue('has only fields with no value; fill one in, or write "selector: {}" for the whole namespace');
  }
  return value;
}, fields.selector);

const spec = z
  .strictObject({
    selector: selector.optional().describe('Selects by labels. {} selects the whole namespace.'),
    workloads: listOf(fields.name, LIMITS.names).optional().describe('Selects the workloads with these names.'),
    service: orBlank(fields.service.optional()).describe('Selects the instances of this service.'),
    agent: orBlank(fields.name.optional()).describe('Selects the workloads that this agent reports for.'),
    reason: z.string().max(1024).optional().describe('Why, for people.'),
    until: orBlank(fields.time.optional()).describe('When it ends, in RFC 3339. By default, when it is deleted.'),
  })
  .refine(
    ({ selector, workloads = [], service, agent }) => (selector ?? service ?? agent ?? workloads[0]) !== undefined,
    'selects nothing; set selector, workloads, service or agent, or write "selector: {}" for the whole namespace',
  );

const SELECTED = 'those that meet each of selector, workloads, service and agent that is set.';

export const maintenance = nativeKind(kinds.Maintenance, {
  description: `Workloads of its namespace that get no traffic and no repair for a time: ${SELECTED}`,
  spec,
});

export const silence = nativeKind(kinds.Silence, {
  description: `Workloads of its namespace whose incidents page nobody for a time: ${SELECTED}`,
  spec,
});
