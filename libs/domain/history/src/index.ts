export { Availability, formatShare } from './availability.ts';
export { extendCoverage, recordUptime, type UptimeState } from './records.ts';
export { entriesOfEvent, entriesOfIncident, entriesOfRepair, entriesOfUptime } from './timeline.ts';
export type { AvailabilityReport, HistoryEntry, Period } from './types.ts';
