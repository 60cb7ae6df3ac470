export { Reporter, type Introduction, type Placement } from './reporter.ts';
export { defaultDataDir, withSecret } from './data-dir.ts';
