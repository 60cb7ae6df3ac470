import type { Check } from '@muster/contracts';
import { compareText } from '@muster/contracts/core';
import { AGENT_LIMITS } from '@muster/domain/model';
import { z } from 'zod';
import type { Document } from '../document.ts';
import { quote, type Problem } from '../problems.ts';
import { checks as nativeChecks } from '../schema/checks.ts';
import { LIMITS } from '../schema/limits.ts';
import { Block, type Findings } from './block.ts';
import { readCheck, type ConsulCheck, type WrittenCheck } from './check.ts';
import { readService, type Service, type ServiceEntry } from './service.ts';

interface ConsulWorkload {
  /** What the agent's file would say, as a person would write it. */
  readonly written: ServiceEntry & { readonly checks?: readonly WrittenCheck[] };
  /** Its checks with the defaults filled in. */
  readonly checks: Check[];
  readonly blame: (message: string) => Problem;
}

const part = z.unknown().optional();
const file = z.strictObject({ service: part, services: part, check: part, checks: part });

function withOwnNames(checks: readonly ConsulCheck[]): WrittenCheck[] {
  const taken = new Set<string>();
  return checks.map(({ written }) => {
    let { name } = written;
    for (let number = 2; taken.has(name); number++) name = `${written.name}-${number}`;
    taken.add(name);
    return { ...written, name };
  });
}

/** A check outside a service is for the one that it names. If it names none it is the node's, and counts for all. */
function toWorkload({ block, id, entry, checks: own }: Service, outer: readonly ConsulCheck[]): ConsulWorkload[] {
  const all = [...own, ...outer.filter(({ serviceId = id }) => serviceId === id)];
  if (all.length > LIMITS.checks) {
    block.refuse([], `has ${all.length} checks, with those of its node; give at most ${LIMITS.checks}`);
    return [];
  }
  const checks = withOwnNames(all);
  const written = { ...entry, checks: checks.length > 0 ? checks : undefined };
  return [{ written, checks: nativeChecks.parse(checks), blame: (message) => block.problem([], message) }];
}

function refuseMismatches(services: readonly Service[], outer: readonly ConsulCheck[]): void {
  services[AGENT_LIMITS.workloads]?.block.refuse(
    [],
    `is one too many; give an agent at most ${AGENT_LIMITS.workloads} services`,
  );
  const firsts = new Map<string, Service>();
  for (const service of services) {
    const first = firsts.get(service.entry.id)?.block.problem([], '');
    const cause = `has the id ${quote(service.id)}, like the service at ${first?.file ?? ''}:${first?.line ?? 1}`;
    if (first) service.block.refuse([], `${cause}; give each its own`);
    else firsts.set(service.entry.id, service);
  }
  const ids = new Set(services.map(({ id }) => id));
  for (const { block, serviceId } of outer) {
    if (serviceId !== undefined && !ids.has(serviceId)) {
      block.refuse(['service_id'], `no service has the id ${quote(serviceId)}; correct it, or add the service's file`);
    } else if (ids.size === 0) {
      block.refuse([], "is a node's check, and there is no service for it to guard; add the services' files");
    }
  }
}

const inOrder = (problems: readonly Problem[]): Problem[] =>
  problems.toSorted((a, b) => compareText(a.file ?? '', b.file ?? '') || (a.line ?? 0) - (b.line ?? 0));

/** Turns the Consul definitions of one host into entries of its agent's file. There are none if there is an error. */
export function translateConsul(documents: readonly Document[]): Findings & { workloads: ConsulWorkload[] } {
  const findings: Findings = { warnings: [], errors: [] };
  const blocks = documents.map((document) => new Block(document, findings));
  for (const block of blocks) block.read(file);
  const under = (...keys: string[]): Block[] => blocks.flatMap((block) => block.blocksUnder(...keys));
  const services = under('service', 'services').flatMap((block) => readService(block) ?? []);
  const outer = under('check', 'checks').flatMap((block) => readCheck(block) ?? []);
  // A service that was refused would seem to be missing.
  if (findings.errors.length === 0) refuseMismatches(services, outer);
  const workloads = findings.errors.length === 0 ? services.flatMap((service) => toWorkload(service, outer)) : [];
  const { warnings, errors } = findings;
  return { warnings: inOrder(warnings), errors: inOrder(errors), workloads: errors.length === 0 ? workloads : [] };
}
