export { chromiumOptions } from './chromium.ts';
export { startConsul, type Consul, type ConsulOptions } from './consul.ts';
export { startCluster, type Cluster } from './kubernetes.ts';
export { freePorts } from './ports.ts';
export { howToGet, installMissing, isInstalled, programPath, type Toolset } from './programs.ts';
