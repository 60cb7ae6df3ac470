import type { Kind, Resource } from '@muster/contracts';
import type * as z from 'zod';
import type { Path } from './problems.ts';

export interface Converted {
  readonly kind: Kind;
  readonly resource: Resource;
  /** The version that a native document says it was read at. */
  readonly resourceVersion?: string;
}

export interface Conversion {
  /** For a document that names none. */
  readonly namespace: string;
  readonly warn: (path: Path, message: string) => void;
  /** For an error that the schema cannot see, because it depends on the namespace. */
  readonly refuse: (path: Path, message: string) => void;
}

/** One kind of document that Muster reads, its own or another tool's. */
export interface Format<Parsed = unknown> {
  readonly kind: string;
  /** All of one API group, the preferred version first. */
  readonly apiVersions: readonly [string, ...string[]];
  readonly schema: z.ZodType<Parsed>;
  convert(document: Parsed, conversion: Conversion): Converted;
}
