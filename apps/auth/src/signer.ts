import { createPrivateKey, randomUUID, sign, type KeyObject } from 'node:crypto';

const BASE32 = 'ABCDEFGHIJKLMNOPQRSTUVWXYZ234567';
/** What makes a PKCS #8 key of 32 bytes of Ed25519 seed. */
const PKCS8_PREFIX = Buffer.from('302e020100300506032b657004220420', 'hex');

const encode = (value: object): string => Buffer.from(JSON.stringify(value)).toString('base64url');
const HEADER = encode({ typ: 'JWT', alg: 'ed25519-nkey' });

/** A NATS seed is base 32 of two bytes of prefix, the key's seed, and a checksum. */
function keyOf(seed: string): KeyObject {
  const bits = seed.replace(/./g, (digit) => BASE32.indexOf(digit).toString(2).padStart(5, '0'));
  const bytes = Buffer.from((bits.match(/.{8}/g) ?? []).map((byte) => parseInt(byte, 2)));
  return createPrivateKey({ key: Buffer.concat([PKCS8_PREFIX, bytes.subarray(2, 34)]), format: 'der', type: 'pkcs8' });
}

/** Signs NATS's JWTs. NATS's own library does that in JavaScript, some fifty times slower. */
export class Signer {
  readonly #key: KeyObject;

  constructor(
    seed: string,
    private readonly issuer: string,
  ) {
    this.#key = keyOf(seed);
  }

  sign(claims: object, now: number): string {
    const body = `${HEADER}.${encode({ jti: randomUUID(), iat: Math.floor(now / 1000), iss: this.issuer, ...claims })}`;
    return `${body}.${sign(null, Buffer.from(body), this.#key).toString('base64url')}`;
  }
}
