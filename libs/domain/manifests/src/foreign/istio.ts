import { kinds, type Check, type Draft, type Workload } from '@muster/contracts';
import { isLabelValue, type Texts } from '@muster/contracts/core';
import { ISTIO_CLEANUP_AFTER, normaliseService } from '@muster/domain/model';
import * as z from 'zod';
import type { Conversion, Format } from '../format.ts';
import type { Path } from '../problems.ts';
import { line, listOf, mapOf, orBlank, report, textLike } from '../schema/building.ts';
import { count, exec, grpc, headerValue, httpGet, requireOneOf, seconds, tcpSocket } from '../schema/checks.ts';
import { refusePortsOnSocket } from '../schema/endpoints.ts';
import { fields } from '../schema/fields.ts';
import { LIMITS } from '../schema/limits.ts';
import { without } from '../schema/metadata.ts';
import { labelKey, labelValue } from '../schema/names.ts';
import { convertTo, objectFields } from './object.ts';

const API_VERSIONS = ['networking.istio.io/v1', 'networking.istio.io/v1beta1', 'networking.istio.io/v1alpha3'] as const;

const SERVICE_LABELS = ['service.istio.io/canonical-name', 'app.kubernetes.io/name', 'app'];
const OLD_LOCALITY_LABEL = 'istio-locality';
const LOCALITY_LABELS = ['topology.istio.io/locality', OLD_LOCALITY_LABEL];
const HEALTH_CHECKS = 'proxy.istio.io/health-checks-enabled';
const AUTO_REGISTRATION = 'istio.io/autoRegistrationGroup';
/** istiod's record of a connection, which Muster's sessions replace. */
const CONNECTION_ANNOTATIONS = ['istio.io/workloadController', 'istio.io/connectedAt', 'istio.io/disconnectedAt'];
const PROXY_ANNOTATION = /^(proxy\.istio\.io\/config$|(traffic\.)?sidecar\.istio\.io\/)/;
/** What Go's strconv.ParseBool takes for true. */
const TRUE_VALUES = ['1', 't', 'T', 'true', 'True', 'TRUE'];

/** Inside a spec, a locality label may hold slashes, which no other label can. */
const labels = mapOf(labelKey, line(2048), LIMITS.labels).check((payload) => {
  for (const [key, value] of Object.entries(without(payload.value, LOCALITY_LABELS))) {
    for (const { message } of labelValue.safeParse(value).error?.issues ?? []) report(payload, [key], message);
  }
});

const entrySpec = z
  .strictObject({
    address: orBlank(fields.address.optional()),
    ports: fields.ports.optional(),
    labels: labels.optional(),
    network: orBlank(fields.network.optional()),
    locality: orBlank(fields.locality.optional()),
    weight: fields.weight.optional(),
    serviceAccount: fields.serviceAccount.optional(),
  })
  .check(refusePortsOnSocket);

const header = z.strictObject({
  name: textLike('a header name', (text) => /^[\w-]+$/.test(text), 'use letters, digits, "-" and "_"'),
  value: headerValue.optional(),
});

const port = fields.port.transform(String);

const probe = z
  .strictObject({
    httpGet: httpGet.extend({ port, httpHeaders: listOf(header, LIMITS.headers).optional() }).optional(),
    tcpSocket: tcpSocket.extend({ port }).optional(),
    grpc: grpc.extend({ port }).omit({ host: true }).optional(),
    exec: exec.optional(),
    initialDelaySeconds: seconds.min(0).default(0),
    periodSeconds: seconds.min(0).default(0),
    timeoutSeconds: seconds.min(0).default(0),
    successThreshold: count.min(0).default(0),
    failureThreshold: count.min(0).default(0),
  })
  .check(requireOneOf(['httpGet', 'tcpSocket', 'grpc', 'exec']));

const entryDocument = z.strictObject({
  ...objectFields,
  spec: entrySpec.refine(
    ({ address, network }) => (address ?? network) !== undefined,
    'has neither an address nor a network; add address',
  ),
});

const groupDocument = z.strictObject({
  ...objectFields,
  spec: z.strictObject({
    metadata: z.strictObject({ labels: labels.optional(), annotations: fields.annotations.optional() }).optional(),
    template: entrySpec,
    probe: probe.optional(),
  }),
});

const firstOf = (map: Texts, keys: readonly string[]): string | undefined =>
  keys.map((key) => map[key]).find((value) => value !== undefined && value !== '');

function localityFrom(allLabels: Texts): string {
  const value = firstOf(allLabels, LOCALITY_LABELS) ?? '';
  return value.includes('/') ? value : value.replaceAll('.', '/');
}

/** The fields that mean the same for an entry and for a group's template. */
function instanceOf(spec: z.output<typeof entrySpec>, allLabels: Texts, name: string): Draft<Workload['spec']> {
  return {
    service: normaliseService(firstOf(allLabels, SERVICE_LABELS) ?? name),
    ports: spec.ports,
    locality: spec.locality ?? localityFrom(allLabels),
    network: spec.network,
    // Istio cannot tell a weight of 0 from none.
    weight: spec.weight === 0 ? undefined : spec.weight,
    serviceAccount: spec.serviceAccount,
  };
}

const validLabels = (all: Texts): Texts =>
  Object.fromEntries(Object.entries(all).filter(([, value]) => isLabelValue(value)));

function reportingFor(annotation: string | undefined): string {
  if (annotation === undefined) return 'ignored';
  return TRUE_VALUES.includes(annotation) ? 'required' : 'advisory';
}

/** To Istio, 0 asks for the default. */
const toCheck = (given: z.output<typeof probe>): Draft<Check> => ({
  ...given,
  name: 'ready',
  role: 'readiness',
  dialect: 'istio',
  periodSeconds: given.periodSeconds || 10,
  timeoutSeconds: given.timeoutSeconds || 1,
  successThreshold: given.successThreshold || 1,
  failureThreshold: given.failureThreshold || 1,
});

function warnOfProxySettings(annotations: Texts, path: Path, warn: Conversion['warn']): void {
  for (const key of Object.keys(annotations).filter((name) => PROXY_ANNOTATION.test(name))) {
    warn([...path, key], 'configures a proxy, and Muster runs none; it is kept as an annotation and has no effect');
  }
}

const workloadEntry: Format<z.output<typeof entryDocument>> = {
  kind: 'WorkloadEntry',
  apiVersions: API_VERSIONS,
  schema: entryDocument,
  convert(document, { namespace, warn }) {
    const { spec, metadata } = document;
    const allLabels = { ...spec.labels, ...metadata.labels };
    const annotations = without(metadata.annotations ?? {}, CONNECTION_ANNOTATIONS);

    warnOfProxySettings(annotations, ['metadata', 'annotations'], warn);
    if (spec.address === undefined) {
      warn(['spec', 'address'], "is missing, and Muster does not route through a network's gateway; add the address");
    }
    if (firstOf(annotations, [AUTO_REGISTRATION]) !== undefined) {
      const cause = 'marks an entry that Istio registered, but Muster keeps it until it is deleted';
      warn(['metadata', 'annotations', AUTO_REGISTRATION], `${cause}; for automatic cleanup, apply its group instead`);
    }

    const entry = { ...document, metadata: { ...metadata, labels: validLabels(allLabels), annotations } };
    return convertTo(kinds.Workload, entry, namespace, {
      ...instanceOf(spec, allLabels, metadata.name),
      address: spec.address,
      reporting: reportingFor(annotations[HEALTH_CHECKS]),
    });
  },
};

const workloadGroup: Format<z.output<typeof groupDocument>> = {
  kind: 'WorkloadGroup',
  apiVersions: API_VERSIONS,
  schema: groupDocument,
  convert(document, { namespace, warn }) {
    const { spec, metadata } = document;
    const allLabels = { ...spec.template.labels, ...spec.metadata?.labels };
    const annotations = spec.metadata?.annotations ?? {};

    warnOfProxySettings(annotations, ['spec', 'metadata', 'annotations'], warn);
    if (spec.template.address !== undefined) {
      warn(['spec', 'template', 'address'], "has no effect, since each workload has its agent's address; remove it");
    }

    // A probe on the VM turns health checks on whatever the annotation says, so a group never ignores reports.
    const required = spec.probe !== undefined || reportingFor(annotations[HEALTH_CHECKS]) === 'required';
    return convertTo(kinds.WorkloadGroup, document, namespace, {
      template: {
        ...instanceOf(spec.template, allLabels, metadata.name),
        labels: validLabels(without(allLabels, [OLD_LOCALITY_LABEL])),
        annotations,
        reporting: required ? 'required' : '',
      },
      checks: spec.probe && [toCheck(spec.probe)],
      cleanupAfter: ISTIO_CLEANUP_AFTER,
    });
  },
};

export const istio: readonly Format[] = [workloadEntry, workloadGroup];
