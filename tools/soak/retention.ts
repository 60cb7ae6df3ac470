// How long Muster keeps what has gone, cut from hours and days to seconds.
import type { Edit } from '../chaos/plants.ts';

export const FLAGS = {
  'health-aggregation': ['--cleanup-after', '5s'],
  remediation: ['--keep-repairs', '15s'],
  incidents: ['--keep-incidents', '15s', '--alert-after', '2s'],
  auth: ['--forget-after', '10s'],
};

const edit = (file: string, start: string, value: string, shorter: number): Edit => ({
  file,
  text: start + value,
  replacement: start + String(shorter),
});

/** For what has no flag, and for caches that would take hours to fill. */
export const EDITS = [
  edit('libs/platform/store/src/watch.ts', 'TOMBSTONE_RETENTION_MS = ', 'DAY', 20_000),
  edit('libs/platform/store/src/store.ts', 'scope.every(', 'MINUTE', 5000),
  {
    file: 'libs/platform/store/src/compact.ts',
    text: "import { MINUTE } from '@muster/contracts/core';",
    replacement: 'const MINUTE = 3000;',
  },
  edit('libs/domain/health/src/cleanup.ts', 'REPAIR_MS = ', 'DAY', 5000),
  edit('libs/domain/history/src/records.ts', 'KEPT_MS = ', '397 * DAY', 10_000),
  edit('libs/domain/incidents/src/fleet.ts', 'VANISHED_MS = ', 'HOUR', 5000),
  edit('libs/domain/remediation/src/cases.ts', 'INHERITANCE_MS = ', 'HOUR', 5000),
  edit('apps/incidents/src/uptimes.ts', 'scope.every(', 'DAY', 10_000),
  edit('apps/notifier/src/event-log.ts', 'PAGE_RECORDS = ', '256', 2),
  edit('libs/platform/store/src/rows.ts', 'UNPACKED = ', '32', 2),
  edit('libs/contracts/src/collections.ts', 'history: ', '256', 16),
];
