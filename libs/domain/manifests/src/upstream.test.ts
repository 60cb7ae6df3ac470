import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { presentResource } from './index.ts';
import { accepted, read } from './test/documents.ts';

const root = process.env.MUSTER_UPSTREAM_DIR;
const files = root ? readdirSync(root, { recursive: true }).filter((file) => /\.(ya?ml|json)$/.test(file)) : [];

const OUR_KINDS = /^(Workload(Entry|Group)|ServiceMesh(ControlPlane|Member|MemberRoll)|(Machine|Node)HealthCheck)$/;

/** For each file that is wrong, the reason of each of its errors. */
const REFUSED = {
  'cluster-api/invalid-v1beta2-old-field-names.yaml': [
    'spec.nodeStartupTimeout: ',
    'spec.unhealthyNodeConditions: ',
    'spec.unhealthyMachineConditions: ',
  ],
  'istio/invalid/workloadentry-invalid.yaml': [
    'spec: is missing',
    'has neither an address',
    'is a directory',
    'is neither an absolute path nor an abstract socket',
    'cannot go with a Unix socket',
    '99999 is not a port',
    '"@" is not a valid port name',
  ],
  'istio/invalid/workloadgroup-invalid.yaml': ['spec: is missing', '65536 is not a port', 'is not a header name'],
  'istio/invalid/workloadgroup-no-apiversion.yaml': ['apiVersion: is missing'],
};

/** The fields that have a warning. */
const WARNED = {
  'istio/workloadentry-valid.yaml': ['spec.address'],
  'istio/workloadgroup-v1.yaml': ['spec.template.address'],
  'istio/workloadgroup-v1beta1.yaml': ['spec.template.address'],
  'maistra/control-plane-v1-minimal.yaml': ['spec.istio'],
  'maistra/control-plane-v2-minimal.yaml': ['spec.tracing', 'spec.addons'],
  'medik8s/legacy-defaults-only.yaml': ['spec.selector', 'spec.minHealthy'],
  'medik8s/workers-with-namespace.yaml': ['metadata.namespace'],
};

describe.runIf(root)("other tools' own files", () => {
  it('include all that are named here', () => {
    const named = Object.keys({ ...REFUSED, ...WARNED }).map((name) => join('manifests', name));
    expect(files).toEqual(expect.arrayContaining(named));
  });

  it.each(files)('%s is accepted, skipped with a note, or refused for its reason', (file) => {
    // _err holds the error that Istio expects, and is no part of the object.
    const text = readFileSync(join(root, file), 'utf8').replace(/^_err:.*/gm, '');
    const { manifests, notes, warnings, errors } = read(text);
    const name = file.replace('manifests/', '');
    expect(errors).toEqual((REFUSED[name] ?? []).map((reason) => expect.stringContaining(reason)));
    if (name in REFUSED) return expect(manifests).toEqual([]);

    const kinds = [...text.matchAll(/^kind: (\w+)/gm)].map(([, kind]) => kind);
    expect(kinds).not.toEqual([]);
    expect(manifests.map(({ resource }) => resource.status.source.kind)).toEqual(
      kinds.filter((kind) => OUR_KINDS.test(kind)),
    );
    expect(notes).toEqual(
      kinds.filter((kind) => !OUR_KINDS.test(kind)).map((kind) => expect.stringContaining(`"${kind}"`)),
    );
    expect(warnings.map((warning) => warning.split(': ')[1])).toEqual(WARNED[name] ?? []);
    for (const { kind, resource } of manifests) expect(accepted(presentResource(kind, resource))).toEqual(resource);
  });
});
