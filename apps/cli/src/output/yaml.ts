// In the bundle, only a static import of a CommonJS package has its named exports.
import { clean, cleanLines } from '@muster/platform/command';
import { Document, visit } from 'yaml';

/** Without the last line break. */
export function toYaml(value: unknown): string {
  // Tools that read YAML 1.1 take a bare `no` or `on` for a boolean.
  const document = new Document(value, { aliasDuplicateObjects: false, compat: 'yaml-1.1' });
  visit(document, {
    Scalar(_, scalar) {
      // Only between double quotes does an escape stand for the character.
      if (typeof scalar.value === 'string' && clean(scalar.value) !== scalar.value) scalar.type = 'QUOTE_DOUBLE';
    },
  });
  return cleanLines(document.toString({ lineWidth: 0, doubleQuotedAsJSON: true }).slice(0, -1));
}
