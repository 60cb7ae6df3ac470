import { Welcome, WorkloadSpec, type Claim } from '@muster/contracts';
import { AGENT_LIMITS } from '@muster/domain/model';

const LARGEST_WELCOME_BYTES = 1_000_000;
/** What an assignment takes besides its name, spec and texts. */
const OVERHEAD_BYTES = 16;

export const NO_ROOM =
  `the agent's workloads take more than ${AGENT_LIMITS.specBytes / 1024} KiB with their groups and checks; ` +
  'spread them over several agents';

/** The room for specs in one welcome, which must fit in a message. Earlier claims have it first. */
export class SizeBudget {
  readonly #taken = new Map<string, number>();
  #left: number = AGENT_LIMITS.specBytes;

  constructor(claims: readonly Claim[]) {
    for (const { name } of claims) this.#left -= name.length + OVERHEAD_BYTES;
  }

  /** Asked again for the same workload, it forgets its earlier answer. */
  admits(name: string, spec: WorkloadSpec): boolean {
    const bytes = WorkloadSpec.encode(spec).length;
    const left = this.#left + (this.#taken.get(name) ?? 0);
    const taken = bytes <= left ? bytes : 0;
    this.#taken.set(name, taken);
    this.#left = left - taken;
    return bytes <= left;
  }
}

/** Cuts refusals and warnings short if they would not fit in what the specs leave of a message. */
export function truncateToFit(welcome: Welcome): Welcome {
  if (Welcome.encode(welcome).length <= LARGEST_WELCOME_BYTES) return welcome;
  const share = Math.floor((LARGEST_WELCOME_BYTES - AGENT_LIMITS.specBytes) / welcome.assignments.length);
  const cut = (text: string): string => Buffer.from(text).subarray(0, share).toString();
  const assignments = welcome.assignments.map((assignment) => ({
    ...assignment,
    refusal: cut(assignment.refusal),
    warnings: assignment.warnings.slice(0, 1).map(cut),
  }));
  return { ...welcome, assignments };
}
