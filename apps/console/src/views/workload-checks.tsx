import type { VNode } from 'preact';
import type { Check, Condition, Draft, Probing } from '@muster/contracts';
import { bridgeLossIn, findCondition } from '@muster/domain/model';
import type { Workload } from '../data/shapes.ts';
import { Card, When } from '../parts/page.tsx';
import { Status, type Look } from '../parts/status.tsx';
import { capitalise, count, withLocalTimes } from '../words.ts';

const PREFIX = 'check/';
const RESULT_LOOKS: Partial<Record<string, Look>> = {
  Passing: 'good',
  Warning: 'warn',
  Failing: 'bad',
  Pending: 'busy',
};

function describeCheck({ httpGet, tcpSocket, grpc, tls, dns, exec, ttl, periodSeconds }: Draft<Check>): string {
  const period = `every ${periodSeconds ?? 10}s`;
  if (httpGet) return `GET :${httpGet.port ?? ''}${httpGet.path ?? '/'} ${period}`;
  if (tcpSocket) return `TCP :${tcpSocket.port ?? ''} ${period}`;
  if (grpc) return `gRPC :${grpc.port ?? ''} ${period}`;
  if (tls) return `TLS :${tls.port ?? ''} ${period}`;
  if (dns) return `DNS ${dns.type ?? ''} ${dns.name ?? ''} ${period}`;
  return exec ? `${exec.command?.join(' ') ?? ''} ${period}` : `set within ${ttl ?? ''}`;
}

/** Whether whoever reported the condition has gone silent, so that it is only the last that was heard. */
function isOld({ type, added }: Condition, all: readonly Condition[]): boolean {
  const bridgeLoss = bridgeLossIn(all);
  if (bridgeLoss) return type !== bridgeLoss.type;
  const { status = 'True', reason } = findCondition(all, 'Connected') ?? {};
  return status !== 'True' && reason !== 'NoAgent' && type !== 'Connected' && !added;
}

export function Checks({ spec, status }: Workload): VNode {
  const checks = new Map([...(spec.checks ?? []), ...status.agentChecks].map((check) => [check.name ?? '', check]));
  const results = new Map(
    status.conditions
      .filter(({ type }) => type.startsWith(PREFIX))
      .map((each) => [each.type.slice(PREFIX.length), each]),
  );
  const names = [...new Set([...checks.keys(), ...results.keys()])];
  return (
    <Card title="Checks">
      {names.length === 0 && <p class="faint">It has no checks.</p>}
      <ul class="entries">
        {names.map((name) => (
          <CheckEntry
            key={name}
            name={name}
            check={checks.get(name)}
            result={results.get(name)}
            all={status.conditions}
          />
        ))}
      </ul>
    </Card>
  );
}

interface EntryProps {
  readonly name: string;
  readonly check: Draft<Check> | undefined;
  readonly result: Condition | undefined;
  readonly all: readonly Condition[];
}

function CheckEntry({ name, check, result, all }: EntryProps): VNode {
  const last = result && isOld(result, all) ? `last result: ${result.reason.toLowerCase()}` : undefined;
  const role = check?.setsTag ? `sets the tag ${check.setsTag}` : (check?.role ?? result?.added?.role);
  const how = check ? describeCheck(check) : result?.added && `set by ${result.added.manager}`;
  return (
    <li>
      <div class="line">
        {last ? (
          <Status look="unsure">unknown</Status>
        ) : (
          <Status look={RESULT_LOOKS[result?.reason ?? ''] ?? 'unsure'}>
            {result?.reason.toLowerCase() ?? 'no result'}
          </Status>
        )}
        <strong>{name}</strong>
        <span class="faint">{[last, role, how].filter(Boolean).join(' · ')}</span>
        <When time={result?.since} />
      </div>
      {result?.message && <pre>{result.message}</pre>}
    </li>
  );
}

/** Of a Node's or a Machine's conditions, some are good when true and others when false. */
function lookOf({ type, status }: Condition): Look {
  if (status === 'Unknown') return 'unsure';
  if (type.includes('/') && !type.endsWith('/Ready')) return 'idle';
  return status === 'True' ? 'good' : 'bad';
}

export function Conditions({ status }: Workload): VNode | null {
  const conditions = status.conditions.filter(({ type }) => !type.startsWith(PREFIX));
  if (conditions.length === 0) return null;
  return (
    <Card title="Conditions">
      <ul class="entries">
        {conditions.map((condition) => (
          <li key={condition.type}>
            <div class="line">
              {condition.status !== 'Unknown' && isOld(condition, status.conditions) ? (
                <Status look="unsure">was {condition.status}</Status>
              ) : (
                <Status look={lookOf(condition)}>{condition.status}</Status>
              )}
              <strong>{condition.type}</strong>
              <When time={condition.since} />
            </div>
            {condition.message !== '' && <p class="faint">{withLocalTimes(condition.message)}</p>}
          </li>
        ))}
      </ul>
    </Card>
  );
}

export function Locations({ probing }: { readonly probing: Probing | undefined }): VNode | null {
  if (!probing) return null;
  return (
    <Card title="Locations" note={`it fails when ${count(probing.quorum, 'location sees', 'locations see')} that`}>
      <ul class="entries">
        {probing.results.map(({ location, check, status, message }) => (
          <li key={`${location} ${check}`}>
            <div class="line">
              <Status look={RESULT_LOOKS[capitalise(status)] ?? 'unsure'}>{status}</Status>
              <strong>{location}</strong>
              <span class="faint">{check}</span>
            </div>
            {message && <pre>{message}</pre>}
          </li>
        ))}
      </ul>
    </Card>
  );
}
