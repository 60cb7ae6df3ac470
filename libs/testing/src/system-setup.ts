import { howToGet, installMissing } from './lab/index.ts';

/** Fetches the programs that the system tests need. Without one its suites are left out, which in CI is a failure. */
export default async function setUp(): Promise<void> {
  for (const toolset of await installMissing(console.log)) {
    const message = `The suites that need ${toolset} cannot run; ${howToGet(toolset)}.`;
    if (process.env.CI) throw new Error(message);
    console.warn(message);
  }
}
