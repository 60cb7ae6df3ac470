export { Reporter, type Introduction, type Placement, type Workloads } from './reporter.ts';
