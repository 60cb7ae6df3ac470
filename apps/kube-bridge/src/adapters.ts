import type { Adapter } from './adapter.ts';
import { pods } from './pods/index.ts';
import { slices } from './slices/index.ts';

export const ADAPTERS: readonly Adapter[] = [pods, slices];
