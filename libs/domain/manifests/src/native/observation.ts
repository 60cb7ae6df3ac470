import { isMap } from '@muster/contracts/core';
import * as z from 'zod';
import { line, listOf, orBlank, textLike } from '../schema/building.ts';
import { fields } from '../schema/fields.ts';
import { LIMITS } from '../schema/limits.ts';

const message = z.string().max(LIMITS.message);
const flag = z.boolean().optional();

const observedType = textLike(
  "the type of a machine's or Node's condition",
  (text) => /^(node|machine)\/\P{Cc}+$/u.test(text),
  'write one like node/Ready or machine/InfrastructureReady',
).max(LIMITS.conditionType);

const condition = z.preprocess(
  // A contract message also has the field `added`, which only a check fills.
  (value) =>
    isMap(value) ? Object.fromEntries(Object.entries(value).filter(([, part]) => part !== undefined)) : value,
  z.strictObject({
    type: observedType.describe('node/TYPE or machine/TYPE.'),
    status: fields.conditionStatus,
    since: fields.time.describe('When the status last changed.'),
    reason: line(LIMITS.message).optional().describe('One CamelCase word, for programs.'),
    message: message.optional().describe('For people.'),
  }),
);

export const observation = z
  .strictObject({
    conditions: listOf(condition, LIMITS.conditions).optional().describe('Those of the machine and of its Node.'),
    attachment: orBlank(z.enum(['awaited', 'found', 'missing']).optional()).describe(
      'Whether the machine has no Node yet, has one, or has lost it. The default is found.',
    ),
    awaitedSince: orBlank(fields.time.optional()).describe('When the startup clock began, while a Node is awaited.'),
    failure: line(256).optional().describe('One CamelCase word. If it is set, the workload is unhealthy at once.'),
    failureMessage: message.optional().describe('The failure, for people.'),
    unjudged: flag.describe(
      'Its cluster or its provider has yet to start, so nothing but a failure counts against it.',
    ),
    deleting: flag.describe('It is on its way out, so it does not count as healthy.'),
    excluded: flag.describe("It is in no policy's count, and is never repaired."),
    unowned: flag.describe('It is an OpenShift Machine that no controller would replace, so no step deletes it.'),
    confirmedHealthy: flag.describe("Someone has ended its wait for a policy's healthyDelay."),
    staleSince: orBlank(fields.time.optional()).describe('Since when its source cannot be reached.'),
  })
  .describe('What a bridge sees of a machine or a Kubernetes Node.');
