import type { Adapter } from './adapter.ts';
import { istio } from './istio/index.ts';
import { pods } from './pods/index.ts';
import { resources } from './resources/index.ts';
import { slices } from './slices/index.ts';

export const ADAPTERS: readonly Adapter[] = [pods, slices, istio, resources];
