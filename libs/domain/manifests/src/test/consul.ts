import hcl from 'js-hcl-parser';
import { formatProblem, parseHcl, readManifests, textOfFile, translateConsul, unreadable } from '../index.ts';

/** Reads files as convert does. Text is HCL, unless it starts with a brace; anything else is made JSON. */
export function readConsul(...contents: unknown[]) {
  const definitions = [];
  const unread = contents.flatMap((content, index) => {
    const bytes = Buffer.isBuffer(content)
      ? content
      : Buffer.from(typeof content === 'string' ? content : JSON.stringify(content));
    const file = 'abc'[index];
    const onConsul = (definition) => definitions.push(definition);
    if (bytes.toString().startsWith('{')) return readManifests(bytes, { file, namespace: 'default', onConsul }).errors;
    try {
      onConsul(parseHcl(textOfFile(bytes), file, hcl.parse));
      return [];
    } catch (error) {
      return unreadable(file, error);
    }
  });
  const { workloads, warnings, errors } = translateConsul(definitions);
  return {
    entries: workloads.map(({ written }) => JSON.parse(JSON.stringify(written))),
    checks: workloads.flatMap(({ checks }) => checks),
    warnings: warnings.map(formatProblem),
    errors: [...unread, ...errors].map(formatProblem),
  };
}
