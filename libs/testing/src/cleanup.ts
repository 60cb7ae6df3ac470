import { mkdtempSync, realpathSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished, TestRunner } from 'vitest';

type Cleanup = () => void | Promise<void>;

const atEndOfFile: Cleanup[] = [];

let isKept = false;

/** What `start` starts lasts until the file ends, even inside a test. It must not be asynchronous. */
export function untilEndOfFile<T>(start: () => T): T {
  isKept = true;
  try {
    return start();
  } finally {
    isKept = false;
  }
}

/** Runs `cleanup` when the running test ends, or else when the file does. The last one added runs first. */
export function onCleanup(cleanup: Cleanup): void {
  const test = TestRunner.getCurrentTest();
  // Among concurrent tests there is no telling which one is calling.
  if (isKept || test === undefined || test.concurrent === true) atEndOfFile.push(cleanup);
  else onTestFinished(cleanup);
}

export async function cleanUpFile(): Promise<void> {
  const failures: unknown[] = [];
  for (const cleanup of atEndOfFile.splice(0).reverse()) {
    try {
      await cleanup();
    } catch (error) {
      failures.push(error);
    }
  }
  if (failures.length > 0) throw new AggregateError(failures, 'Cleaning up failed');
}

/** An empty directory that is removed when the test or file ends. */
export function tempDir(): string {
  const directory = realpathSync(mkdtempSync(join(tmpdir(), 'muster-test-')));
  onCleanup(() => rm(directory, { recursive: true, force: true, maxRetries: 5 }));
  return directory;
}
