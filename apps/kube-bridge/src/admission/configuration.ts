import { GUARDED } from './demands.ts';
import { ADMISSION_PATH } from './server.ts';

/** How the API server reaches the webhook. A URL is without the webhook's path. */
export type WebhookTarget =
  | { readonly url: string }
  | { readonly service: { readonly namespace: string; readonly name: string; readonly port: number } };

/** `ca` is the PEM of whoever signed the webhook's certificate. Without it, something else must fill in the bundle. */
export function webhookConfiguration(target: WebhookTarget, ca?: string): object {
  const clientConfig = {
    ...('url' in target
      ? { url: target.url.replace(/\/$/, '') + ADMISSION_PATH }
      : { service: { ...target.service, path: ADMISSION_PATH } }),
    ...(ca !== undefined && { caBundle: Buffer.from(ca).toString('base64') }),
  };
  const rules = GUARDED.map(({ group, meshes, others }) => ({
    apiGroups: [group],
    apiVersions: ['*'],
    operations: ['CREATE', 'UPDATE'],
    resources: [meshes, ...others],
  }));
  return {
    apiVersion: 'admissionregistration.k8s.io/v1',
    kind: 'ValidatingWebhookConfiguration',
    metadata: { name: 'muster' },
    webhooks: [
      {
        name: 'membership.muster.dev',
        admissionReviewVersions: ['v1'],
        sideEffects: 'None',
        failurePolicy: 'Fail',
        timeoutSeconds: 10,
        clientConfig,
        rules,
      },
    ],
  };
}
