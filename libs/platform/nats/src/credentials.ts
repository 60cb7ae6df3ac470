import { readFileSync } from 'node:fs';
import { messageOf, MusterError } from '@muster/contracts/core';
import type { Format } from '@muster/platform/runtime';

const FORMAT = 1;

export interface Login {
  readonly user: string;
  readonly password: string;
}

/** One service's file, as `muster init` writes it. */
export interface Credentials extends Login {
  readonly format: number;
  /** The PEM text of the authority that signed the NATS servers' certificate. */
  readonly ca?: string;
  /** Only the auth service has these. */
  readonly auth?: {
    readonly callout: Login;
    readonly system: Login;
    /** The NATS seed that signs its decisions. */
    readonly issuerSeed: string;
    readonly issuer: string;
    /** The first admin token, which a new store starts with. */
    readonly admin: { readonly id: string; readonly hash: string };
    /** Whether the admin tokens of earlier folders stay valid. */
    readonly keepsAdminTokens?: boolean;
  };
}

export const credentialsFile: Format<Credentials> = {
  placeholder: 'file',
  parse(path) {
    const refuse = (why: string): never => {
      throw new MusterError(
        'usage',
        `cannot use ${path}: ${why}; name the service's credentials.json from "muster init"`,
      );
    };
    let content: Partial<Credentials> | null = null;
    try {
      content = JSON.parse(readFileSync(path, 'utf8')) as Partial<Credentials> | null;
    } catch (error) {
      // The parser's message would quote the file.
      refuse(error instanceof SyntaxError ? 'it is not JSON' : messageOf(error));
    }
    if (typeof content?.user !== 'string' || typeof content.password !== 'string')
      refuse('it has no user and password');
    if (content?.format !== FORMAT) refuse(`it is not of format ${FORMAT}, which this release reads`);
    return content as Credentials;
  },
};
