import { execFileSync } from 'node:child_process';

/** A new self-signed certificate for 127.0.0.1, and its key. */
export function certify() {
  const args =
    'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -addext subjectAltName=IP:127.0.0.1 -keyout -';
  const pem = execFileSync('openssl', [...args.split(' '), '-subj', `/CN=${Math.random()}`], {
    stdio: 'pipe',
  }).toString();
  const at = pem.indexOf('-----BEGIN CERTIFICATE');
  return { key: pem.slice(0, at), cert: pem.slice(at) };
}
