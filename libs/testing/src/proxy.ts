import { testContext } from './context.ts';
import { startTcpProxy, type TcpProxy } from './lab/index.ts';

/** A TCP proxy in front of a server on loopback, until the test or file ends. */
export const startProxy = (target: Readonly<{ url: string }>): Promise<TcpProxy> =>
  startTcpProxy(testContext().scope, target);
