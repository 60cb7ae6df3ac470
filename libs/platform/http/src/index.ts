export { bearerOf } from './bearer.ts';
export { bounded } from './body.ts';
export { requireOwnSite, type OwnNames } from './guard.ts';
export { createHttpServer, listenUntilEnd } from './server.ts';
export { httpSettings, tlsSettings } from './settings.ts';
export { statusOf } from './statuses.ts';
export { checkKeyPair, followKeyPair, followTls, requireTls, type KeyPair, type TlsFiles } from './tls.ts';
