import type { Outcome, Plan, Probe } from '@muster/agent/probes';
import { EmbeddedAgent } from '@muster/agent/session/embedded';
import { Claim, type Check } from '@muster/contracts';
import { MusterError, SECOND } from '@muster/contracts/core';
import { bareDocument, conform, fields, formatProblem, toProblem } from '@muster/domain/manifests';
import * as z from 'zod';
import { version } from '../../../package.json';
import type { CheckFunction, MusterOptions, RegisterOptions, Registration } from './types.ts';

const workload = z
  .strictObject({
    name: fields.name,
    namespace: fields.namespace,
    service: fields.service,
    address: fields.address,
    ports: fields.ports,
    labels: fields.labels,
    tags: fields.tags,
    locality: fields.locality,
    network: fields.network,
    weight: fields.weight,
    failOpen: fields.failOpen,
    cleanupAfter: fields.cleanupAfter,
    checks: fields.checks,
    joinToken: z.string(),
    dataDir: z.string().min(1),
    waitSeconds: z.number().min(0),
  })
  .partial()
  .required({ name: true });

function outcomeOf(result: unknown): Outcome {
  if (result === false) return { status: 'failing', message: 'the check gave false' };
  const warning = typeof result === 'object' && result !== null && 'warning' in result ? result.warning : undefined;
  return typeof warning === 'string' ? { status: 'warning', message: warning } : { status: 'passing', message: '' };
}

function probeOf(name: string, run: CheckFunction): Probe {
  if (typeof run === 'function') return async (signal) => outcomeOf(await run(signal));
  throw new MusterError('invalid', `checks.${name}: has nothing to run; give a function, or an object with one as run`);
}

/** What to tell the control plane, and what to run. Throws if an option is wrong. */
function readOptions({ checks: given = {}, ...options }: RegisterOptions): { claim: Claim; plan: Plan } {
  const probes = new Map<string, Probe>();
  const drafts = Object.entries(given).map(([name, check]) => {
    const { run, ...settings } = typeof check === 'function' ? { run: check } : { ...check };
    probes.set(name, probeOf(name, run));
    // To the control plane, this is the kind of check whose result the application gives.
    return { ...settings, name, ttl: '24h' };
  });
  const result = conform(workload, bareDocument({ ...options, checks: drafts }));
  if (!result.ok) {
    const problems = result.errors.map(({ path: [field = '', step, ...rest], message }) => {
      const inner = field === 'checks' && typeof step === 'number' ? drafts[step]?.name : step;
      return formatProblem(toProblem({ path: inner === undefined ? [field] : [field, inner, ...rest], message }));
    });
    throw new MusterError('invalid', problems.join('\n'));
  }
  const { name, labels, ...spec } = result.value;
  // Even without checks, the workload is only as well as its process is alive.
  const claim = Claim.create({ name, labels, spec: { ...spec, reporting: 'required' } });
  const checks = claim.spec.checks.map((check): Check => ({ ...check, ttl: undefined }));
  return { claim, plan: { address: claim.spec.address, ports: claim.spec.ports, checks, probes } };
}

export async function register({ natsUrl, token, ca }: MusterOptions, options: RegisterOptions): Promise<Registration> {
  const { claim, plan } = readOptions(options);
  const { waitSeconds = 10, namespace = 'default', joinToken = token, dataDir } = options;
  const agent = new EmbeddedAgent({ natsUrl, token: joinToken, ca, namespace, dataDir, version }, claim, plan);
  if (waitSeconds > 0) await agent.whenRegistered(waitSeconds * SECOND);
  return agent;
}
