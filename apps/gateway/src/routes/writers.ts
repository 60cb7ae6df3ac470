import { agentManager, MANIFEST_MANAGER, MEMBERSHIP_MANAGER } from '@muster/contracts/core';
import * as z from 'zod';
import { flag } from '../http/route.ts';

const manager = z
  .string()
  .refine(
    (name) => /^[\w.:@/-]{1,253}$/.test(name),
    'is not a valid name; use up to 253 letters, digits and . : @ / _ -',
  )
  .refine(
    (name) => !name.startsWith(agentManager('')),
    "is an agent's name, which only that agent may use; choose another",
  )
  .refine((name) => !name.startsWith('kube/'), "is a bridge's name, which only that bridge may use; choose another")
  .refine((name) => name !== MEMBERSHIP_MANAGER, 'marks what Muster generates and may delete; choose another');

/** The query parameters that say who writes. */
export const writerQuery = z.strictObject({
  manager: manager.default(MANIFEST_MANAGER).describe("The writer's name."),
  takeOver: flag.describe('Write even though another manages it.'),
});
