import { port, setting, text, toggle, type Settings } from '@muster/platform/runtime';
import { hostNames, type OwnNames } from './guard.ts';
import type { TlsFiles } from './tls.ts';

type TlsSettings = TlsFiles & Readonly<{ behindTlsProxy: boolean }>;

export const tlsSettings: Settings<TlsSettings> = {
  tlsCert: setting(text('file'), 'serve TLS with this certificate'),
  tlsKey: setting(text('file'), "the certificate's key"),
  behindTlsProxy: setting(
    toggle,
    'take tokens over plain HTTP beyond loopback, since a proxy in front provides TLS',
    'false',
  ),
};

export const httpSettings = (usualPort: number): Settings<OwnNames & TlsSettings & Readonly<{ port: number }>> => ({
  host: setting(text('address'), 'where to listen', '127.0.0.1'),
  port: setting(port, 'the port to listen on', String(usualPort)),
  allowedHosts: setting(hostNames, 'without credentials, further names that clients reach it by, with commas between'),
  ...tlsSettings,
});
