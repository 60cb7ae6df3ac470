import { kinds } from '@muster/contracts';
import { isMap } from '@muster/contracts/core';
import * as z from 'zod';
import { amount } from '../schema/amounts.ts';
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

const selection = {
  selector: selector.optional().describe('Selects by labels. {} selects the whole namespace.'),
  workloads: listOf(fields.name, LIMITS.names).optional().describe('Selects the workloads with these names.'),
  service: orBlank(fields.service.optional()).describe('Selects the instances of this service.'),
  agent: orBlank(fields.name.optional()).describe('Selects the workloads that this agent reports for.'),
};

const terms = {
  reason: z.string().max(1024).optional().describe('Why, for people.'),
  until: orBlank(fields.time.optional()).describe('When it ends, in RFC 3339. By default, when it is deleted.'),
};

type Selecting = Partial<
  Readonly<Record<'selector' | 'service' | 'agent' | 'locality', unknown> & { workloads: string[] }>
>;

const selectsSomething = ({ selector, workloads = [], service, agent, locality }: Selecting): boolean =>
  (selector ?? service ?? agent ?? locality ?? workloads[0]) !== undefined;

const NOTHING =
  'selects nothing; set selector, workloads, service or agent, or write "selector: {}" for the whole namespace';
const SELECTED = 'those that meet each of the fields that select.';

export const maintenance = nativeKind(kinds.Maintenance, {
  description: `Workloads of its namespace that get no traffic and no repair for a time: ${SELECTED}`,
  spec: z
    .strictObject({
      ...selection,
      locality: orBlank(fields.locality.optional()).describe('Selects those within this region, zone or subzone.'),
      ...terms,
      from: orBlank(fields.time.optional()).describe('When it starts, in RFC 3339. By default, at once.'),
      minAvailable: orBlank(amount.optional()).describe(
        'It does not start if it would leave a service fewer instances with traffic: a number, or a percentage that is rounded up.',
      ),
      deadline: orBlank(fields.duration.optional()).describe(
        'How long after its start the routers close the connections that remain. By default, never.',
      ),
    })
    .refine(selectsSomething, NOTHING)
    .refine(({ from = '', until = '' }) => !(Date.parse(from) >= Date.parse(until)), {
      path: ['until'],
      error: 'is not after from; make it later',
    }),
});

export const silence = nativeKind(kinds.Silence, {
  description: `Workloads of its namespace whose incidents page nobody for a time: ${SELECTED}`,
  spec: z.strictObject({ ...selection, ...terms }).refine(selectsSomething, NOTHING),
});
