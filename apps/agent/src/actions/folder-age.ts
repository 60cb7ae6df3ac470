import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { hasRebooted, thisMoment } from '../results-file.ts';

const moment = z.object({ bootId: z.string(), uptimeMs: z.number() });

/** For how long the data folder has kept what was written to it; Infinity once it has outlasted a reboot. */
export function folderAgeMs(dataDir: string, now = thisMoment()): number {
  const file = join(dataDir, 'created.json');
  try {
    const created = moment.parse(JSON.parse(readFileSync(file, 'utf8')));
    return hasRebooted(created, now) ? Infinity : now.uptimeMs - created.uptimeMs;
  } catch {
    // Without a readable mark the folder counts as new, which is the safe side.
  }
  try {
    mkdirSync(dataDir, { recursive: true, mode: 0o700 });
    writeFileSync(file, `${JSON.stringify(now)}\n`, { mode: 0o600 });
  } catch {
    // The journal cannot be written either, and says so when an action is asked for.
  }
  return 0;
}
