import { kinds } from '@muster/contracts';
import { DAY, isDnsLabel, isLooseDnsName } from '@muster/contracts/core';
import * as z from 'zod';
import { quote } from '../problems.ts';
import { amount } from '../schema/amounts.ts';
import { checkedText, listOf, orBlank, textLike } from '../schema/building.ts';
import { fields } from '../schema/fields.ts';
import { LIMITS } from '../schema/limits.ts';
import { durationWithin } from '../schema/times.ts';
import { nativeKind } from './kind.ts';

function isReference(text: string): boolean {
  const [service = '', namespace = 'default', ...more] = text.split('/').reverse();
  return more.length === 0 && isLooseDnsName(service) && isDnsLabel(namespace);
}

const dependency = textLike('a service', isReference, 'write SERVICE, or NAMESPACE/SERVICE');

const objective = checkedText((text) => {
  const percent = Number(/^(\d{1,3}(?:\.\d{1,6})?)%$/.exec(text)?.[1]);
  return percent > 0 && percent <= 100 ? undefined : `${quote(text)} is not a share of the time; write one like 99.9%`;
});

export const servicePolicy = nativeKind(kinds.ServicePolicy, {
  description: 'What a service depends on, and when it counts as down.',
  spec: z.strictObject({
    service: orBlank(fields.service.optional()).describe("The service. By default, the policy's name."),
    dependsOn: listOf(dependency, LIMITS.names)
      .optional()
      .describe('The services that it cannot work without, as SERVICE or NAMESPACE/SERVICE.'),
    minHealthy: orBlank(amount.optional()).describe(
      'With fewer routable instances it is down: a number, or a percentage that is rounded up. The default is 1.',
    ),
    alertAfter: orBlank(durationWithin(0, DAY).optional()).describe(
      'How long it may be down before that is an incident. The default is 30s.',
    ),
    objective: orBlank(objective.optional()).describe('The share of the time that it should be up, such as 99.9%.'),
  }),
});
