export const MANAGE_ANNOTATION = 'muster.dev/manage';
/** With any value, it keeps the controllers of Cluster API and of OpenShift off a MachineHealthCheck. */
export const PAUSED_ANNOTATION = 'cluster.x-k8s.io/paused';
/** What hands a MachineHealthCheck over, as `kubectl annotate` takes it. */
export const HAND_OVER_ANNOTATIONS = `${PAUSED_ANNOTATION}=true ${MANAGE_ANNOTATION}=true`;

/**
 * Who acts on a MachineHealthCheck. Its own controller shares a process with others and cannot be stopped, so the check
 * is Muster's only while it is paused for that one. A pause alone must go on meaning that nothing is repaired.
 */
export function controllerOfCheck({
  annotations = {},
}: {
  readonly annotations?: Readonly<Record<string, string>>;
}): 'incumbent' | 'muster' | 'nobody' {
  if (!Object.hasOwn(annotations, PAUSED_ANNOTATION)) return 'incumbent';
  return annotations[MANAGE_ANNOTATION] === 'true' ? 'muster' : 'nobody';
}
