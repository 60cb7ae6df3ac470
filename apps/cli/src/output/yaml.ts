import { clean, cleanLines } from '@muster/platform/command';
import { DEFAULT_SCALAR_STYLE_RULES, dump, SCALAR_STYLE, type DumpOptions, type ScalarLayout } from 'js-yaml';

/** Only between double quotes does an escape stand for the character. */
function quoteUnsafe(layout: ScalarLayout): void {
  if (clean(layout.node.value) !== layout.node.value) layout.style = SCALAR_STYLE.DOUBLE_QUOTED;
}

const OPTIONS: DumpOptions = {
  noRefs: true,
  skipInvalid: true,
  lineWidth: -1,
  quoteStyle: 'double',
  scalarStyleRules: [quoteUnsafe, ...Object.values(DEFAULT_SCALAR_STYLE_RULES)],
};

/** Without the last line break. It quotes what a reader of YAML 1.1 would misread, such as `no`. */
export const toYaml = (value: unknown): string => cleanLines(dump(value, OPTIONS).slice(0, -1));
