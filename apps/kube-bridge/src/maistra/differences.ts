import { SECOND } from '@muster/contracts/core';
import type { Term } from '@muster/platform/election';
import { gaugeDisagreements } from '../disagreements.ts';
import type { Outcome } from './members.ts';
import type { Meshes } from './meshes.ts';
import { labelOf } from './objects.ts';

/** Two controllers never finish at the same moment. */
const GRACE_MS = 2 * SECOND;

interface Difference {
  /** The homes of the two meshes. Empty for none. */
  readonly muster: string;
  readonly incumbent: string;
  readonly since: number;
}

/** Reports the observed namespaces that Muster would put in another mesh than the incumbent has. */
export class Differences {
  readonly #found = new Map<string, Difference>();
  readonly #reported = new Set<string>();

  constructor(
    private readonly term: Term,
    private readonly meshes: Meshes,
  ) {
    gaugeDisagreements(term, 'maistra', () => this.#reported.size);
  }

  compare(name: string): Outcome {
    const { meshes } = this;
    const incumbent = labelOf(meshes.namespaces.get(name)) ?? '';
    const member = meshes.memberIn(name);
    const isManaged = member ? meshes.managesMember(member) : meshes.managesPlaneIn(name);
    if (isManaged || !meshes.isActive(name)) return this.#forget(name);
    const verdict = meshes.verdictOn(name, incumbent);
    if (!verdict) return 'wait';
    const [home = ''] = verdict.mesh.split('/');
    // The incumbent knows nothing of Muster's other meshes.
    const muster = meshes.planeIn(home) ? home : '';
    if (muster === incumbent) return this.#forget(name);

    const known = this.#found.get(name);
    if (known?.muster !== muster || known.incumbent !== incumbent) {
      this.#forget(name);
      this.#found.set(name, { muster, incumbent, since: this.term.clock.monotonic() });
      return GRACE_MS;
    }
    const rest = known.since + GRACE_MS - this.term.clock.monotonic();
    if (rest > 0) return rest;
    if (!this.#reported.has(name)) {
      this.term.log.warn(
        { namespace: name, muster, incumbent },
        'Muster and the incumbent place a namespace differently',
      );
    }
    this.#reported.add(name);
    return undefined;
  }

  #forget(name: string): undefined {
    this.#found.delete(name);
    this.#reported.delete(name);
    return undefined;
  }
}
