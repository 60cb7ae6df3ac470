import type { Bus } from '@muster/platform/nats';
import { storeError } from '@muster/platform/store';

/** A caller is waiting, so a request to JetStream fails soon, and in words for them. */
export const askStore = <T>(bus: Bus, request: Promise<T>): Promise<T> =>
  bus.promptly(request).catch((error: unknown) => {
    throw storeError(error);
  });
