import { findNatsServer } from '@muster/platform/nats-server';
import { howToGet, installMissing } from './lab/index.ts';

/** Runs once before all test files, whose processes inherit these variables. */
export default async function setUp(): Promise<void> {
  process.env.NO_COLOR = '1';
  process.env.TEST_NATS_SERVER = await findNatsServer({ onProgress: console.log });
  for (const toolset of await installMissing(console.log)) {
    const message = `The suites that need ${toolset} cannot run; ${howToGet(toolset)}.`;
    if (process.env.CI) throw new Error(message);
    console.warn(message);
  }
}
