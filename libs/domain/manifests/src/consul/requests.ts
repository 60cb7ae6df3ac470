import { isMap, MusterError, tryParseDuration } from '@muster/contracts/core';
import { bareDocument } from '../document.ts';
import { formatProblem, quote } from '../problems.ts';
import { Block, type Findings } from './block.ts';
import { readCheck, type ConsulCheck } from './check.ts';
import { readService } from './service.ts';
import { plainKey } from './shape.ts';

type Definition = Readonly<Record<string, unknown>>;

/** What an application has registered through the API. Its `definition` can stand in a file of Consul's. */
export interface RegisteredService {
  readonly id: string;
  readonly definition: Definition;
}

export interface RegisteredCheck extends RegisteredService {
  /** Absent for a check of the node. */
  readonly serviceId?: string;
  /** Its DeregisterCriticalServiceAfter. */
  readonly deregisterAfterMs?: number;
}

const DEREGISTER = 'deregistercriticalserviceafter';

const entriesOf = ({ value }: Block): [string, unknown][] => (isMap(value) ? Object.entries(value) : []);

/** A token is never kept. */
const without = (block: Block, ...keys: string[]): Definition =>
  Object.fromEntries(entriesOf(block).filter(([key]) => ![...keys, 'token'].includes(plainKey(key))));

function read<T>(body: unknown, reader: (block: Block) => T | undefined): T {
  const findings: Findings = { warnings: [], errors: [] };
  const result = reader(new Block(bareDocument(body), findings));
  if (result !== undefined && findings.errors.length === 0) return result;
  throw new MusterError(
    'invalid',
    findings.errors.map(formatProblem).join('\n') || 'the body is empty; give a definition',
  );
}

function deregisterAfterOf(block: Block): number | undefined {
  const [key = '', given] = entriesOf(block).find(([written]) => plainKey(written) === DEREGISTER) ?? [];
  if (!given) return undefined;
  const ms = typeof given === 'string' ? tryParseDuration(given) : undefined;
  if (ms === undefined) block.refuse([key], `${quote(JSON.stringify(given))} is not a duration; write one like "90m"`);
  return ms || undefined;
}

function toRegistered({ block, title, id = title }: ConsulCheck, serviceId: string | undefined): RegisteredCheck {
  if (title === undefined) block.refuse([], 'has no Name; add one');
  const rest = without(block, 'id', 'checkid', 'name', 'serviceid', DEREGISTER);
  const definition = { ...rest, id, name: title, ...(serviceId !== undefined && { service_id: serviceId }) };
  return { id: id ?? '', serviceId, deregisterAfterMs: deregisterAfterOf(block), definition };
}

/** The body of `/v1/agent/service/register`. Its checks come apart, since each can be deregistered alone. */
export const readServiceRequest = (body: unknown): { service: RegisteredService; checks: RegisteredCheck[] } =>
  read(body, (block) => {
    const given = readService(block, undefined);
    if (!given) return undefined;
    const { id } = given;
    const service = { id, definition: { ...without(block, 'id', 'check', 'checks'), id } };
    return { service, checks: given.checks.map((check) => toRegistered(check, id)) };
  });

/** The body of `/v1/agent/check/register`. */
export const readCheckRequest = (body: unknown): RegisteredCheck =>
  read(body, (block) => {
    const check = readCheck(block);
    return check && toRegistered(check, check.serviceId);
  });
