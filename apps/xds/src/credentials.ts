import { ServerCredentials } from '@grpc/grpc-js';
import { followTls, type KeyPair, type TlsFiles } from '@muster/platform/http';
import type { Context } from '@muster/platform/runtime';

class RenewableCredentials extends ServerCredentials {
  constructor() {
    super({});
  }

  use(pair: KeyPair): this {
    this.updateSecureContextOptions(pair);
    return this;
  }

  _equals(other: ServerCredentials): boolean {
    return other === this;
  }
}

/** With TLS, new connections get a renewed certificate and open streams go on. */
export function serverCredentials(context: Context, files: TlsFiles): ServerCredentials {
  const credentials = new RenewableCredentials();
  const pair = followTls(context, files, (renewed) => credentials.use(renewed));
  return pair ? credentials.use(pair) : ServerCredentials.createInsecure();
}
