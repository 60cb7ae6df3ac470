import * as z from 'zod';
import { line, listOf, mapOf, orBlank } from './building.ts';
import { LIMITS } from './limits.ts';
import { checkName } from './names.ts';

export const LONGEST_NOTES = 1024;

/** These limits are Consul's. */
export const consulMeta = mapOf(line(128), z.string().max(512), 64);

const check = z.strictObject({
  name: checkName.describe("The name of one of the workload's checks."),
  id: line(1024).describe('Its CheckID.'),
  title: z.string().max(1024).optional().describe('Its Name.'),
  notes: z.string().max(LONGEST_NOTES).optional().describe('Its Notes.'),
  type: line(16).optional().describe('Its Type.'),
});

export const consulService = z
  .strictObject({
    id: orBlank(line(512).optional()).describe("Its ID. The default is the workload's name."),
    meta: consulMeta.optional().describe('Its Meta, besides the labels.'),
    checks: listOf(check, LIMITS.checks).optional().describe('How its checks are shown.'),
    maintenance: line(1024).min(1).optional().describe('The reason, while its application has put it in maintenance.'),
  })
  .describe("What Consul's HTTP API shows of it. An agent fills this in from a definition in Consul's form.");
