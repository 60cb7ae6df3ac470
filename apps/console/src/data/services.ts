import type { ServiceHealth } from '@muster/contracts';
import { serviceKey } from '@muster/domain/incidents/causes';

export const keyOfService = ({ namespace, service }: Pick<ServiceHealth, 'namespace' | 'service'>): string =>
  serviceKey(namespace, service);

/** Each service's totals by its key, as `muster get services` shows them. */
export class Services extends Map<string, ServiceHealth> {
  apply(totals: ServiceHealth, isDeleted: boolean): void {
    if (isDeleted) this.delete(keyOfService(totals));
    else this.set(keyOfService(totals), totals);
  }
}
