import type { ConsulService, Draft } from '@muster/contracts';
import { messageOf } from '@muster/contracts/core';
import { fields, listOf, report, unknownPorts } from '@muster/domain/manifests';
import { AGENT_LIMITS } from '@muster/domain/model';
import { checkNatsUrl } from '@muster/platform/nats';
import * as z from 'zod';

/** What a declared workload takes from its manifest alone. */
const described = z.strictObject({
  name: fields.name,
  id: fields.name,
  group: fields.name,
  service: fields.service,
  address: fields.address,
  ports: fields.ports,
  labels: fields.labels,
  annotations: fields.annotations,
  tags: fields.tags,
  locality: fields.locality,
  network: fields.network,
  weight: fields.weight,
  failOpen: fields.failOpen,
  flapHold: fields.flapHold,
  consul: fields.consul,
  reporting: fields.reporting.exclude(['ignored']),
  cleanupAfter: fields.cleanupAfter,
  takeOver: z.boolean(),
});

const entry = described
  .extend({
    workload: fields.name,
    checks: fields.checks,
    actions: z.record(fields.checkName, z.strictObject({ command: fields.command })),
  })
  .partial()
  .check((payload) => {
    const { workload, group, name, id, checks = [], ports = {} } = payload.value;
    if (workload !== undefined) {
      for (const field of described.keyof().options.filter((key) => payload.value[key] !== undefined)) {
        report(payload, [field], 'does not go with workload, whose manifest describes it; remove one of the two');
      }
    } else if (id !== undefined && (group ?? name) !== undefined) {
      report(payload, ['id'], `does not go with ${group === undefined ? 'name' : 'group'}; remove one of the two`);
    } else if (group === undefined) {
      if ((name ?? id) === undefined)
        report(payload, [], 'says nothing of which workload it is; add group, workload, name or id');
      for (const { path, message } of unknownPorts(checks, ports)) report(payload, ['checks', ...path], message);
    }
  });

const natsUrl = z.string().check((payload) => {
  try {
    checkNatsUrl(payload.value);
  } catch (error) {
    report(payload, [], `is ${messageOf(error)}`);
  }
});

const path = z.string().min(1);

export const agentFile = z
  .strictObject({
    namespace: fields.namespace,
    name: fields.name,
    nats: z.strictObject({ url: natsUrl, caFile: path, tokenFile: path }).partial(),
    serviceAccount: fields.serviceAccount,
    network: fields.network,
    locality: fields.locality,
    allowRemoteExec: z.boolean(),
    allowApiExec: z.boolean(),
    workloads: listOf(entry, AGENT_LIMITS.workloads),
  })
  .partial();

export type Entry = Omit<z.infer<typeof entry>, 'consul'> & { readonly consul?: Draft<ConsulService> };
export type AgentFile = Omit<z.infer<typeof agentFile>, 'workloads'> & { readonly workloads?: readonly Entry[] };
