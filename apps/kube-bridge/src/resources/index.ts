import { healthEvents, kinds, type Kind } from '@muster/contracts';
import { hasCode, isSame, SECOND } from '@muster/contracts/core';
import { translate } from '@muster/domain/manifests';
import type { Term } from '@muster/platform/election';
import { keyOf } from '@muster/platform/kube';
import type { Adapter, Bridge } from '../adapter.ts';
import { eventOf } from '../health.ts';
import { Imports, type Wanted } from '../imports.ts';
import { Reconciler } from '../reconciler.ts';
import { toUse, toWatch } from '../rights.ts';
import { Secrets } from './secrets.ts';
import { statusOf } from './status.ts';
import { CUSTOM_KINDS, typeOf, type CustomObject } from './types.ts';

/** A burst of changes costs an object one write. */
const MERGE_MS = 250;

const want = (object: CustomObject): Wanted => translate({ ...object, status: undefined }, { namespace: 'default' });

/** A right in one Kubernetes namespace must not become a view of the others. */
function reachesOut({ metadata, spec }: CustomObject): boolean {
  const { namespaces } = (spec?.events ?? {}) as { readonly namespaces?: unknown };
  return Array.isArray(namespaces) && namespaces.some((namespace) => namespace !== metadata.namespace);
}

function wantWebhook(webhook: CustomObject, secrets: Secrets): Wanted | undefined {
  if (reachesOut(webhook)) {
    const message = 'may name only its own namespace in Kubernetes; remove it, or have an admin use "muster apply"';
    return { manifests: [], errors: [{ field: 'spec.events.namespaces', message }] };
  }
  const { secretRef, ...spec } = webhook.spec ?? {};
  if (!secretRef) return want({ ...webhook, spec });
  const reading = secrets.of(webhook);
  if (!reading) return undefined;
  return 'errors' in reading ? { manifests: [], ...reading } : want({ ...webhook, spec: { ...spec, ...reading } });
}

function openKind(bridge: Bridge, kind: Kind): (term: Term) => void {
  const { api, informers, store } = bridge;
  const objects = informers.of(typeOf(kind));
  const imports = new Imports(bridge, objects, [kind]);
  const events = store.table(healthEvents);

  async function writeStatus(key: string): Promise<number | undefined> {
    const object = objects.get(key);
    const outcome = object && imports.outcomeOf(object);
    if (!outcome) return undefined;
    const [workload] = imports.of(kinds.Workload, key);
    const [resource] = imports.of(kind, key);
    const status = statusOf(
      { object, ...outcome, resource, event: workload && eventOf(events, workload) },
      bridge.context.clock.now(),
    );
    if (isSame(status, object.status)) return undefined;
    const next = { ...object, status };
    try {
      await api.replace(objects, next, 'status');
      return undefined;
    } catch (error) {
      if (hasCode(error, 'conflict') || hasCode(error, 'not-found')) return SECOND;
      throw error;
    }
  }

  return (term) => {
    const secrets = kind === kinds.Webhook ? new Secrets(term, api, objects) : undefined;
    const importing = imports.run(term, { want: (object) => (secrets ? wantWebhook(object, secrets) : want(object)) });
    secrets?.changes.on(term.scope, (key) => importing.add(key));

    const statuses = new Reconciler(term, `status-${kind.plural}`, [objects], writeStatus);
    imports.changes.on(term.scope, (key) => statuses.addSoon(key, MERGE_MS));
    if (kind !== kinds.Workload) return;
    events.changes.on(term.scope, ({ current }) => {
      const key = current && keyOf({ namespace: current.namespace, name: current.workload });
      if (key !== undefined && objects.get(key)) statuses.addSoon(key, MERGE_MS);
    });
  };
}

const types = CUSTOM_KINDS.map(typeOf);

export const resources: Adapter = {
  name: 'resources',
  isNative: true,
  readsSecrets: 'manage',
  rights: {
    observe: toWatch(...types),
    manage: types.map((type) => toUse(type, ['update'], 'status')),
  },
  open(bridge) {
    const leaders = CUSTOM_KINDS.map((kind) => openKind(bridge, kind));
    return (term) => leaders.forEach((begin) => begin(term));
  },
};
