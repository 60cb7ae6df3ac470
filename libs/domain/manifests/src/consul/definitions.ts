import type { Check, ConsulService } from '@muster/contracts';
import { compareText, isMap } from '@muster/contracts/core';
import { AGENT_LIMITS, normaliseName } from '@muster/domain/model';
import * as z from 'zod';
import type { Document } from '../document.ts';
import { quote, type Problem } from '../problems.ts';
import { checks as nativeChecks } from '../schema/checks.ts';
import { LONGEST_NOTES } from '../schema/consul.ts';
import { LIMITS } from '../schema/limits.ts';
import { Block, type Findings } from './block.ts';
import { readCheck, type ConsulCheck, type WrittenCheck } from './check.ts';
import { readService, type Service, type ServiceEntry } from './service.ts';
import { isSetting, nodeIn } from './settings.ts';
import { shapeOf } from './shape.ts';

interface ConsulWorkload {
  /** What the agent's file would say, as a person would write it. */
  readonly written: ServiceEntry & { readonly checks?: readonly WrittenCheck[] };
  /** Its checks with the defaults filled in. */
  readonly checks: Check[];
  readonly consul: ConsulService;
  readonly blame: (message: string) => Problem;
}

interface Translation extends Findings {
  readonly workloads: ConsulWorkload[];
  readonly nodeName: string | undefined;
}

const part = z.unknown().optional();
const file = z.strictObject({ service: part, services: part, check: part, checks: part });

/** Takes the settings of Consul's agent out of a file, with one warning for all. */
function withoutSettings(document: Document, findings: Findings): unknown {
  if (!isMap(document.value)) return document.value;
  const [first, ...others] = Object.keys(document.value).filter(isSetting);
  if (first !== undefined) {
    const more = others.length > 0 ? `, like ${others.length} more in this file` : '';
    const message = `is a setting of Consul's own agent${more}; Muster reads only services, checks and the node's name and address`;
    new Block(document, findings).warn([first], message);
  }
  return Object.fromEntries(Object.entries(document.value).filter(([key]) => !isSetting(key)));
}

function partsOf(document: Document, findings: Findings): { services: Block[]; checks: Block[] } {
  const shape = shapeOf(document);
  if (shape === 'service') return { services: [new Block(document, findings)], checks: [] };
  if (shape === 'check') return { services: [], checks: [new Block(document, findings)] };
  const block = new Block(document, findings, [], withoutSettings(document, findings));
  block.read(file);
  return { services: block.blocksUnder('services', 'service'), checks: block.blocksUnder('check', 'checks') };
}

/** As in Consul, a service replaces an earlier one of its id, and ids that differ only in case are two. */
function withOwnIds(services: readonly Service[]): Service[] {
  const byId = new Map<string, Service>();
  for (const service of services) {
    const { file = '', line = 1 } = service.block.problem([], '');
    const cause = `is replaced by the service at ${file}:${line}, which has the id ${quote(service.id)} too`;
    byId.get(service.id)?.block.warn([], `${cause}; give each its own, or remove one`);
    byId.set(service.id, service);
  }
  const users = new Map<string, number>();
  for (const { entry } of byId.values()) users.set(entry.id, (users.get(entry.id) ?? 0) + 1);
  return Array.from(byId.values(), (service) =>
    users.get(service.entry.id) === 1
      ? service
      : { ...service, entry: { ...service.entry, id: normaliseName(service.id) } },
  );
}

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
function toWorkload({ block, id, entry, meta, checks: own }: Service, outer: readonly ConsulCheck[]): ConsulWorkload[] {
  const all = [...own, ...outer.filter(({ serviceId = id }) => serviceId === id)];
  if (all.length > LIMITS.checks) {
    block.refuse([], `has ${all.length} checks, with those of its node; give at most ${LIMITS.checks}`);
    return [];
  }
  const checks = withOwnNames(all);
  const written = { ...entry, checks: checks.length > 0 ? checks : undefined };
  const shown = all.map(({ id: given, title = '', notes, type }, index) => {
    const name = checks[index]?.name ?? '';
    return { name, id: given ?? (title || name), title, notes: notes.slice(0, LONGEST_NOTES), type };
  });
  const consul = { id, meta, checks: shown };
  return [{ written, checks: nativeChecks.parse(checks), consul, blame: (message) => block.problem([], message) }];
}

/** Reads no further than one that is too many. Those with one id count once. */
function readServices(blocks: readonly Block[], nodeAddress: string | undefined): Service[] {
  const [services, ids] = [[] as Service[], new Set<string>()];
  for (const block of blocks) {
    const service = readService(block, nodeAddress);
    if (!service) continue;
    services.push(service);
    if (ids.add(service.id).size <= AGENT_LIMITS.workloads) continue;
    block.refuse([], `is one too many; give an agent at most ${AGENT_LIMITS.workloads} services`);
    break;
  }
  return withOwnIds(services);
}

function refuseMismatches(services: readonly Service[], outer: readonly ConsulCheck[]): void {
  const ofNode = outer.filter(({ serviceId }) => serviceId === undefined);
  ofNode[LIMITS.checks]?.block.refuse([], `is one too many; give a node at most ${LIMITS.checks} checks`);
  const ids = new Set(services.map(({ id }) => id));
  for (const { block, serviceId } of outer) {
    if (serviceId !== undefined && !ids.has(serviceId)) {
      block.refuse(['service_id'], `no service has the id ${quote(serviceId)}; correct it, or add the service's file`);
    } else if (ids.size === 0) {
      block.warn([], "is a node's check, and there is no service for it to guard; add the services' files");
    }
  }
}

const inOrder = (problems: readonly Problem[]): Problem[] =>
  problems.toSorted((a, b) => compareText(a.file ?? '', b.file ?? '') || (a.line ?? 0) - (b.line ?? 0));

/** Turns the Consul definitions of one host into entries of its agent's file. There are none if there is an error. */
export function translateConsul(documents: readonly Document[]): Translation {
  const findings: Findings = { warnings: [], errors: [] };
  const parts = documents.map((document) => partsOf(document, findings));
  const node = nodeIn(documents.map(({ value }) => value).filter(isMap));
  const services = readServices(
    parts.flatMap((each) => each.services),
    node.address,
  );
  const outer = parts.flatMap((each) => each.checks).flatMap((block) => readCheck(block) ?? []);
  // A service that was refused would seem to be missing.
  if (findings.errors.length === 0) refuseMismatches(services, outer);
  const workloads = findings.errors.length === 0 ? services.flatMap((service) => toWorkload(service, outer)) : [];
  const { warnings, errors } = findings;
  return {
    warnings: inOrder(warnings),
    errors: inOrder(errors),
    workloads: errors.length === 0 ? workloads : [],
    nodeName: node.name,
  };
}
