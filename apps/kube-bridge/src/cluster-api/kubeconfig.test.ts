import { expect, it } from 'vitest';
import { readKubeConfig } from './kubeconfig.ts';

const SERVER = 'https://127.0.0.1:6443';
const kubeconfig = ({ cluster, user, context = 'a' } = {}) =>
  JSON.stringify({
    'current-context': context,
    contexts: [{ name: 'a', context: { cluster: 'c', user: 'u' } }],
    clusters: [{ name: 'c', cluster: { server: SERVER, 'certificate-authority-data': 'Y2E=', ...cluster } }],
    users: [{ name: 'u', user: { 'client-certificate-data': 'Y2VydA==', 'client-key-data': 'hunter2', ...user } }],
  });

it('reads the server and the credentials that are given as data', () => {
  const config = readKubeConfig(kubeconfig());
  expect(config.getCurrentCluster()).toMatchObject({ server: SERVER, caData: 'Y2E=', skipTLSVerify: false });
  expect(config.getCurrentUser()).toMatchObject({ certData: 'Y2VydA==', keyData: 'hunter2' });
});

it.each([
  ['user', 'exec', { command: 'true' }],
  ['user', 'auth-provider', { name: 'oidc' }],
  ['user', 'tokenFile', 'token'],
  ['user', 'token-file', 'token'],
  ['user', 'client-certificate', 'cert.pem'],
  ['user', 'client-key', 'key.pem'],
  ['cluster', 'certificate-authority', 'ca.pem'],
  ['cluster', 'proxy-url', 'http://127.0.0.1:1'],
])('refuses a %s with %s', (part, field, value) => {
  expect(() => readKubeConfig(kubeconfig({ [part]: { [field]: value } }))).toThrow(`it has "${field}", which Muster`);
});

it.each([
  { name: 'broken YAML', text: 'token: hunter2\n  : [', want: 'it is not valid YAML; correct it' },
  { name: 'plain text', text: 'hunter2', want: 'it has no valid content; correct it' },
  {
    name: 'a context that is not there',
    text: kubeconfig({ context: 'b' }),
    want: 'its current context names no cluster and user that it has; correct it',
  },
])('refuses $name without quoting it', ({ text, want }) => {
  expect(() => readKubeConfig(text)).toThrow(expect.objectContaining({ message: want }));
});
