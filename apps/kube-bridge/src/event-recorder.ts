import { createHash } from 'node:crypto';
import { hasCode, messageOf } from '@muster/contracts/core';
import { keyOf, kubeTime, type KubeApi, type KubeObject } from '@muster/platform/kube';
import type { Counter } from '@muster/platform/runtime';

const EVENTS = { apiVersion: 'v1', plural: 'events' };
const REMEMBERED = 10_000;
const LONGEST_MESSAGE = 1024;

export interface Notice {
  /** One CamelCase word. */
  readonly reason: string;
  readonly message: string;
  /** Tells apart two occasions that have the same words. */
  readonly occasion?: string;
}

/** Tells people about an object, once for each thing there is to say. Only a managed object gets a Kubernetes Event. */
export class EventRecorder {
  readonly #told = new Set<string>();
  readonly #warnings: Counter<'kind' | 'reason'>;

  constructor(
    private readonly api: KubeApi,
    private readonly manages: (object: KubeObject) => boolean,
  ) {
    this.#warnings = api.context.metrics.counter('kube_warnings_total', 'Warnings about Kubernetes objects', [
      'kind',
      'reason',
    ]);
  }

  warn(object: KubeObject, notice: Notice): void {
    if (!this.#tell(object, 'Warning', notice)) return;
    const { kind, metadata } = object;
    this.#warnings.inc({ kind, reason: notice.reason });
    this.api.context.log.warn({ kind, object: keyOf(metadata), reason: notice.reason }, notice.message);
  }

  note(object: KubeObject, notice: Notice): void {
    this.#tell(object, 'Normal', notice);
  }

  #tell(object: KubeObject, type: string, { reason, message, occasion }: Notice): boolean {
    const { apiVersion, kind, metadata } = object;
    const { namespace, name, uid } = metadata;
    const isManaged = this.manages(object);
    const id = createHash('sha256')
      .update(JSON.stringify([uid, reason, message, occasion, isManaged]))
      .digest('hex')
      .slice(0, 24);
    if (this.#told.has(id)) return false;
    if (this.#told.add(id).size > REMEMBERED) this.#told.delete(this.#told.values().next().value ?? '');
    if (!isManaged) return true;

    const time = kubeTime(this.api.context.clock.now());
    const event = {
      // The same after a restart, so that nothing is said twice.
      metadata: { namespace: namespace ?? 'default', name: `muster.${id}` },
      involvedObject: { apiVersion, kind, namespace, name, uid },
      type,
      reason,
      message: message.slice(0, LONGEST_MESSAGE),
      count: 1,
      firstTimestamp: time,
      lastTimestamp: time,
      source: { component: 'muster' },
    };
    this.api.create(EVENTS, event).catch((error: unknown) => {
      if (!hasCode(error, 'conflict'))
        this.api.context.log.debug({ reason: messageOf(error) }, 'cannot write an event');
    });
    return true;
  }
}
