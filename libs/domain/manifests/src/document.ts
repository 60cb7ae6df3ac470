import { MOST_PROBLEMS, toProblem, type Flaw, type Path, type Place, type Problem } from './problems.ts';

/** A parsed value, with what is known of how it was written. */
export interface Document {
  readonly value: unknown;
  /** For a path that the value lacks, the place of the nearest part that it has. */
  placeOf(path: Path): Place;
  /** The characters that a number or a boolean was written with. */
  textOf(path: Path): string | undefined;
}

export const isList = (value: unknown): value is readonly unknown[] => Array.isArray(value);

export const bareDocument = (value: unknown): Document => ({ value, placeOf: () => ({}), textOf: () => undefined });

/** The `value` at `prefix` as a document of its own. */
export const partOf = (whole: Document, prefix: Path, value: unknown): Document => ({
  value,
  placeOf: (path) => whole.placeOf([...prefix, ...path]),
  textOf: (path) => whole.textOf([...prefix, ...path]),
});

export const locate = (document: Document, flaws: readonly Flaw[]): Problem[] =>
  flaws.slice(0, MOST_PROBLEMS).map((flaw) => toProblem(flaw, document.placeOf(flaw.path)));
