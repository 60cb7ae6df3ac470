export { Client } from './client.ts';
export type { Signal, WatchOptions } from './follow.ts';
export type {
  ApiObject,
  CheckUpdate,
  Explanation,
  Filter,
  NamespaceExplanation,
  ObjectName,
  PolicyExplanation,
  RepairBrief,
  RepairExplanation,
  RepairsOverview,
  SubscriptionSpec,
  WatchedEvent,
  WriteOptions,
  TokenRequest,
} from './types.ts';
export { DEFAULT_URL } from './transport.ts';
