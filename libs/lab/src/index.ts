export { layCable, type Cable } from './cable.ts';
export { chromiumOptions } from './chromium.ts';
export { startConsul, type Consul, type ConsulOptions } from './consul.ts';
export { startCluster, type Cluster } from './kubernetes.ts';
export { NatsCluster, type ClusterServer } from './nats-cluster.ts';
export { freePorts } from './ports.ts';
export { howToGet, installMissing, isInstalled, programPath, type Toolset } from './programs.ts';
