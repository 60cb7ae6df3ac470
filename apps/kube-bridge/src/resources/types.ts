import { allKinds, API_VERSION, kinds, type Kind } from '@muster/contracts';
import { customType, groupOf, type Condition, type KubeObject, type ResourceType } from '@muster/platform/kube';

export const GROUP = groupOf(API_VERSION);
export const VERSION = API_VERSION.slice(GROUP.length + 1);

/** Kubernetes has a Namespace of its own. */
export const CUSTOM_KINDS: readonly Kind[] = allKinds.filter((kind) => kind.appliable && kind !== kinds.Namespace);

export interface CustomStatus {
  readonly observedGeneration?: number;
  readonly conditions?: readonly Condition[];
}

export interface CustomObject extends KubeObject {
  readonly spec?: Readonly<Record<string, unknown>> | null;
  readonly status?: CustomStatus;
}

export function typeOf({ name, plural }: Kind): ResourceType<CustomObject> {
  return { ...customType(name, GROUP, VERSION), plural };
}
