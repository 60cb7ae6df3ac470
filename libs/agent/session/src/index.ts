export { Reporter, type Introduction, type Placement } from './reporter.ts';
export { defaultDataDir } from './data-dir.ts';
export { withSecret } from './secret.ts';
