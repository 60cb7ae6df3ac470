import { testContext } from './context.ts';
import { layCable, type Cable } from './lab/index.ts';

/** A TCP proxy in front of a server on loopback, until the test or file ends. */
export const startProxy = (target: Readonly<{ url: string }>): Promise<Cable> =>
  layCable(testContext().lifetime, target);
