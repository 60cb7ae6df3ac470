export { Reporter, type Introduction, type Placement, type Workloads } from './reporter.ts';
export type { Peering } from './peering.ts';
export { defaultDataDir, hasSecret, withSecret } from './data-dir.ts';
