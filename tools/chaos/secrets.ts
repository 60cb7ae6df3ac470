import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { clientName } from '@muster/contracts';
import type { Login } from '@muster/platform/nats';

export const CLUSTER = 'east';
export const LOCATIONS = ['east', 'west', 'north'];
/** For `muster init`. */
export const PLACES = ['--clusters', CLUSTER, '--locations', LOCATIONS.join()];

/** The folder that `muster init` has written. */
export class Secrets {
  constructor(readonly folder: string) {}

  get ca(): string {
    return this.#read('ca.crt');
  }

  get adminToken(): string {
    return this.#read('admin/token').trim();
  }

  get adminLogin(): Login {
    return JSON.parse(this.#read('admin/credentials.json')) as Login;
  }

  file(name: string): string {
    return join(this.folder, name);
  }

  /** In a folder of the release, a bridge's is not named after its cluster. */
  flagsOf(service: string, place?: string): string[] {
    const own = clientName(service, place);
    return ['--credentials', this.file(`${existsSync(this.file(own)) ? own : service}/credentials.json`)];
  }

  /** None for a service that has no certificate. */
  tlsFlagsOf(service: string): string[] {
    const [cert, key] = [this.file(`${service}/tls.crt`), this.file(`${service}/tls.key`)];
    return existsSync(cert) ? ['--tls-cert', cert, '--tls-key', key] : [];
  }

  #read(name: string): string {
    return readFileSync(this.file(name), 'utf8');
  }
}
