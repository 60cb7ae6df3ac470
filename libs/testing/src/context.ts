import { Host, type Clock, type Context } from '@muster/platform/runtime';
import { onCleanup } from './cleanup.ts';

/** A context for running a component inside the test's process. It ends with the test or file. */
export function testContext(name = 'test', clock?: Clock): Context & { readonly exited: Promise<void> } {
  const host = new Host(process.env.TEST_LOG_LEVEL ?? 'silent', clock);
  onCleanup(() => host.scope.end());
  return { ...host.context(name), exited: host.exited };
}

/** The sum of a metric's series, in Prometheus's text format. */
export function metricIn(text: string, name: string): number {
  const lines = text.split('\n').filter((line) => line.startsWith(`${name}{`) || line.startsWith(`${name} `));
  return lines.reduce((sum, line) => sum + Number(line.split(' ').at(-1)), 0);
}
