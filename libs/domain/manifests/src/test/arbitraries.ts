import { kinds } from '@muster/contracts';
import { formatDuration } from '@muster/contracts/core';
import fc from 'fast-check';

const plain = { noNullPrototype: true };
const record = (model) => fc.record(model, plain);
const maybe = (arbitrary, nil?) => fc.option(arbitrary, { nil });
const few = (arbitrary) => fc.array(arbitrary, { maxLength: 3 });
const map = (key, value) => fc.dictionary(key, value, { maxKeys: 3, ...plain });

// Words that YAML, JavaScript or the presenter could take for something else.
const tricky = fc.constantFrom('port', 'constructor', 'true', 'null', '8080', '1e3', '0x1f', 'no');
const word = fc.oneof(tricky, fc.stringMatching(/^[a-z]([a-z0-9-]{0,6}[a-z0-9])?$/));
const labels = map(word, maybe(word, ''));
const annotations = map(word, fc.string({ unit: 'grapheme' }));
const portNumber = fc.integer({ min: 1, max: 65_535 });
const duration = fc.integer({ min: 10, max: 1e9 }).map(formatDuration);
const seconds = fc.integer({ min: 1, max: 10_000 }).map((hundredths) => hundredths / 100);

const target = {
  port: fc.oneof(portNumber.map(String), fc.constant('http')),
  host: fc.constantFrom('', 'localhost', '::1'),
};

const handler = fc.oneof(
  record({
    httpGet: record({
      ...target,
      path: fc.constantFrom('/', 'ready?full=1'),
      scheme: fc.constantFrom('HTTP', 'HTTPS'),
      httpHeaders: few(record({ name: word, value: fc.string() })),
    }),
  }),
  record({ tcpSocket: record(target) }),
  record({ grpc: record({ ...target, service: maybe(word, '') }) }),
  record({ exec: record({ command: few(fc.string()).map((rest) => ['true', ...rest]) }) }),
  record({ ttl: duration }),
);

const purpose = fc.oneof(
  record({ role: fc.constantFrom('startup', 'liveness'), successThreshold: fc.constant(1) }),
  record({ role: fc.constant('readiness'), successThreshold: portNumber, setsTag: maybe(word, '') }),
);

const timing = record({
  initialDelaySeconds: maybe(seconds, 0),
  periodSeconds: seconds,
  timeoutSeconds: seconds,
  failureThreshold: portNumber,
});

const dialect = fc.oneof(
  record({ dialect: fc.constantFrom('kubelet', 'istio') }),
  record({
    dialect: fc.constant('consul'),
    consul: maybe(record({ method: fc.constantFrom('', 'POST'), useTls: fc.boolean(), warningThreshold: fc.nat(1) })),
  }),
);

const checks = few(fc.tuple(handler, purpose, timing, dialect)).map((list) =>
  list.map((parts, i) => Object.assign({ name: `check-${i}` }, ...parts)),
);

const instance = {
  service: maybe(word, ''),
  ports: map(word, portNumber).map((ports) => ({ ...ports, http: 80 })),
  tags: few(word),
  reporting: fc.constantFrom('', 'required', 'advisory', 'ignored'),
  locality: fc.constantFrom('', 'eu/a/1'),
  network: maybe(word, ''),
  weight: maybe(fc.nat(3)),
  serviceAccount: maybe(word, ''),
  failOpen: maybe(fc.boolean()),
};

const requirement = fc.oneof(
  record({ key: word, operator: fc.constantFrom('In', 'NotIn'), values: few(word).map((rest) => ['', ...rest]) }),
  record({ key: word, operator: fc.constantFrom('Exists', 'DoesNotExist') }),
);

const time = fc.nat().map((s) => new Date(s * 1000).toISOString());
const status = fc.constantFrom('True', 'False', 'Unknown');
const selector = record({ matchLabels: labels, matchExpressions: few(requirement) });

const observed = record({
  conditions: few(record({ type: word.map((type) => `node/${type}`), status, since: time, message: fc.string() })),
  attachment: fc.constantFrom('', 'awaited', 'found', 'missing'),
  awaitedSince: maybe(time, ''),
  failure: maybe(word, ''),
  deleting: fc.boolean(),
  unowned: fc.boolean(),
});

const step = fc.oneof(
  record({ agent: record({ action: word }), timeout: maybe(duration, '') }),
  record({ webhook: record({ name: word }) }),
  record({ ownerCondition: record({}), timeout: fc.constantFrom('', '0s') }),
  record({ deleteMachine: record({}) }),
  record({ powerCycle: record({}) }),
  record({ template: record({ apiVersion: word, kind: word, name: word, namespace: maybe(word, '') }) }),
);

const specs = {
  RemediationPolicy: record({
    selector: selector.map((given) => ({ ...given, matchLabels: { ...given.matchLabels, app: 'web' } })),
    unhealthyConditions: few(record({ type: word, status, timeout: duration })),
    steps: fc.array(step, { minLength: 1, maxLength: 3 }),
    maxUnhealthy: fc.constantFrom('', '0', '2', '40%'),
    unhealthyRange: fc.constantFrom('', '[1-3]'),
    maxInFlight: fc.constantFrom('', '2', '10%', 'unlimited'),
    oneAtATime: few(selector),
    healthyDelay: maybe(duration, 'never'),
    paused: fc.boolean(),
  }),
  Workload: record({
    ...instance,
    address: fc.constantFrom('', '192.0.2.10', '2001:db8::1', 'vm.example.com'),
    checks,
    cleanupAfter: maybe(duration, ''),
    observed: maybe(observed),
  }),
  WorkloadGroup: record({
    template: maybe(record({ ...instance, labels, annotations })),
    checks,
    cleanupAfter: maybe(duration, ''),
  }),
  Maintenance: record({
    selector: maybe(selector),
    workloads: few(word),
    service: maybe(word, ''),
    agent: maybe(word, ''),
    reason: fc.string(),
    until: maybe(time, ''),
    locality: fc.constantFrom('', 'eu', 'eu/west/1'),
    minAvailable: fc.constantFrom('', '2', '50%'),
    deadline: maybe(duration, ''),
  }).filter(({ selector, service }) => selector !== undefined || service !== ''),
  WeightOverride: record({ weight: fc.nat(1000), until: maybe(time, '') }),
};

/** A valid contract message of any kind that can be applied. */
export const anyResource = fc.oneof(
  ...Object.entries(specs).map(([name, spec]) =>
    record({
      metadata: record({ name: word, namespace: word, labels, annotations }),
      spec,
      status: record({ source: maybe(record({ kind: word, name: fc.string(), cluster: maybe(word, '') })) }),
    }).map((draft) => ({ kind: kinds[name], resource: kinds[name].codec.create(draft) })),
  ),
);

function pathsIn(value, path = []) {
  const parts = typeof value === 'object' && value !== null ? Object.entries(value) : [];
  return [path, ...parts.flatMap(([key, part]) => pathsIn(part, [...path, key]))];
}

const junk = fc.oneof(
  fc.jsonValue({ maxDepth: 2 }),
  fc.constantFrom(null, '', 0, Array(300).fill(null), JSON.parse('{"__proto__": 1, "a": 2}'), { '!': null }),
);

/** The document with a few of its parts replaced by junk. */
export const damaged = (document) =>
  fc.array(fc.tuple(fc.nat(), junk), { minLength: 1, maxLength: 3 }).map((changes) => {
    const copy = JSON.parse(JSON.stringify(document));
    for (const [pick, value] of changes) {
      const paths = pathsIn(copy).slice(1);
      const path = paths[pick % paths.length];
      path.slice(0, -1).reduce((part, key) => part[key], copy)[path.at(-1)] = structuredClone(value);
    }
    return copy;
  });
