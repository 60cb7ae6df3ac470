import { resolve } from 'node:path';
import ts from 'typescript';
import { fileWith } from './product.ts';

/** What the examples take from the program around them. */
const SURROUNDINGS = `
declare const muster: import('muster-health').Muster;
declare const signal: AbortSignal;
declare const save: (value: unknown) => Promise<void>;
declare const fallback: { address: string; ports: Record<string, number> };
declare const pool: { query(sql: string): Promise<unknown> };
declare const queue: unknown[];
`;

/** Type-checks programs against the built package's types, all at once, since loading those takes the time. */
export function typeErrorsOf(texts: readonly string[]): Map<string, string[]> {
  const files = new Map(texts.map((text) => [text, fileWith('example.mts', text)]));
  const program = ts.createProgram([fileWith('surroundings.d.ts', SURROUNDINGS), ...files.values()], {
    strict: true,
    target: ts.ScriptTarget.ES2023,
    lib: ['lib.es2023.d.ts'],
    module: ts.ModuleKind.Preserve,
    moduleDetection: ts.ModuleDetectionKind.Force,
    types: ['node'],
    typeRoots: [resolve('node_modules/@types')],
    paths: { 'muster-health': [resolve('dist/types/index.d.ts')] },
  });
  const errorsIn = (source): string[] =>
    [...program.getSyntacticDiagnostics(source), ...program.getSemanticDiagnostics(source)].map(({ messageText }) =>
      ts.flattenDiagnosticMessageText(messageText, '\n'),
    );
  return new Map([...files].map(([text, file]) => [text, errorsIn(program.getSourceFile(file))]));
}
