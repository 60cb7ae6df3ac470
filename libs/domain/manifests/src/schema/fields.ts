import { DAY } from '@muster/contracts/core';
import * as z from 'zod';
import { check, checks, command } from './checks.ts';
import { consulService } from './consul.ts';
import { address, host, locality, network, portNumber, ports, serviceAccount, tags, weight } from './endpoints.ts';
import { annotations, checkName, labels, name, namespace, selector, serviceName } from './names.ts';
import { duration, durationWithin, time } from './times.ts';

export const CONDITION_STATUSES = ['True', 'False', 'Unknown'] as const;

export const isConditionStatus = (text: string): boolean => CONDITION_STATUSES.some((status) => status === text);

/** YAML reads an unquoted False as a boolean. */
export const booleanAsStatus = <T extends z.ZodType>(schema: T): z.ZodPreprocess<T> =>
  z.preprocess((value) => (value === true ? 'True' : value === false ? 'False' : value), schema);

/** The schemas of fields that manifests and other files share. None is optional by itself. */
export const fields = {
  name,
  namespace,
  labels,
  annotations,
  selector,
  duration,
  time,
  service: serviceName.describe('The service that it is an instance of. Without one it gets no traffic.'),
  address,
  host,
  port: portNumber,
  ports,
  tags,
  locality,
  network,
  weight,
  serviceAccount,
  failOpen: z
    .boolean()
    .describe('Whether it may get traffic while unknown, if no instance is routable. The default is true.'),
  reporting: z
    .enum(['required', 'advisory', 'ignored'])
    .describe(
      'required: it is unknown until an agent reports. advisory: reports show as conditions and have no say in the ' +
        'state. ignored: no agent attaches. By default it needs reports if it has checks.',
    ),
  cleanupAfter: duration.describe(
    "How long after the end of its agent's lease a workload is cleaned up. The default is 24h.",
  ),
  flapHold: z
    .strictObject({
      changes: z.int().min(2).max(100).describe('How many times it must go into or out of traffic.'),
      within: durationWithin(1, DAY).describe('In how long a time.'),
      for: durationWithin(1, DAY).describe('How long it must then be steady.'),
    })
    .describe("Keeps it out of traffic while it flaps, unless it is its service's last instance."),
  consul: consulService,
  conditionStatus: booleanAsStatus(z.enum(CONDITION_STATUSES)).describe('True, False or Unknown.'),
  checkName,
  check,
  checks,
  command,
};
