import type { Client } from '@muster/sdk/client';
import { tell } from './output/print.ts';

/** More would bury what the command printed. */
const MOST_WARNINGS = 5;

/** Says which of these namespaces get no traffic for want of a mesh, and how to join. */
export async function warnOfNoMesh(client: Client, namespaces: Iterable<string>): Promise<void> {
  let warnings = 0;
  for (const namespace of new Set(namespaces)) {
    const [cause] = (await client.explainNamespace(namespace)).causes;
    if (cause === undefined) continue;
    if (warnings++ === MOST_WARNINGS) return tell('warning: so are others; "muster get namespaces" lists them');
    tell(`warning: ${cause.message}; ${cause.cure}`);
  }
}
