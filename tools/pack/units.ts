import { readFileSync } from 'node:fs';

/** The variables that a unit of the package `muster-server` sets. */
export function variablesOf(unit: 'muster-server' | 'muster-nats'): Record<string, string> {
  const lines = readFileSync(`deploy/server/${unit}.service`, 'utf8').matchAll(/^Environment=(\w+)=(\S+)$/gm);
  return Object.fromEntries(Array.from(lines, ([, name = '', value = '']) => [name, value]));
}
