export { storeEvents } from '../journal.ts';
export { startTcpProxy, type TcpProxy } from './tcp-proxy.ts';
export { chromiumOptions } from './chromium.ts';
export { startConsul, type Consul } from './consul.ts';
export { startCluster, type Cluster } from './kubernetes.ts';
export { NatsCluster } from './nats-cluster.ts';
export { reservePort, reservePorts } from './ports.ts';
export { howToGet, installFullPrometheus, installMissing, installNode, isInstalled, programPath } from './programs.ts';
