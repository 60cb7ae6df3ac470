/** In milliseconds since 1970. */
export type Period = Readonly<{ from: number; to: number }>;

/** How one service fared. The seconds add up to the time in which it existed. */
export interface AvailabilityReport {
  readonly namespace: string;
  readonly service: string;
  readonly from: string;
  readonly to: string;
  /** The share of the known time that it was up, from 0 to 1. Absent if none is known. */
  readonly availability?: number;
  readonly upSeconds: number;
  readonly downSeconds: number;
  readonly unknownSeconds: number;
  readonly outages: number;
  /** Of the outages that have ended. */
  readonly meanRecoverySeconds?: number;
  readonly objective?: number;
  /** How much longer it could have been down in the known time, and kept its objective. Below 0 once it has not. */
  readonly budgetLeftSeconds?: number;
}

export interface HistoryEntry {
  readonly time: string;
  /** health, maintenance, repair, incident or service. */
  readonly type: string;
  readonly namespace: string;
  readonly service: string;
  /** Of the workload, the incident or the service. */
  readonly name: string;
  /** In one word: a state, or what has happened. */
  readonly state: string;
  readonly message: string;
}
