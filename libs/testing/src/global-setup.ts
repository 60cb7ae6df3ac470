import { findNatsServer } from '@muster/platform/nats-server';

/** Runs once before all test files, whose processes inherit these variables. */
export default async function setUp(): Promise<void> {
  process.env.NO_COLOR = '1';
  process.env.TEST_NATS_SERVER = await findNatsServer({ onProgress: console.log });
}
