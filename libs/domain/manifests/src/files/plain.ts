import { constructFromEvents, CORE_SCHEMA, EVENT_ID, mapTag, parseEvents, YAMLException, type Event } from 'js-yaml';

/** The library cannot be stopped midway, and takes up to 200 bytes for each character. */
export const LONGEST_PLAIN_TEXT = 64 * 1024;
/** Far more than a manifest has. */
const DEEPEST = 32;

/** It would turn the key `1.10` into "1.1". */
const schema = CORE_SCHEMA.withTags({
  ...mapTag,
  addPair: (map: Record<string, unknown>, key: unknown, value: unknown) =>
    typeof key === 'string' && key !== '<<' ? mapTag.addPair(map, key, value) : 'is no plain key',
});

const isMarked = (event: Event): boolean =>
  ('anchorStart' in event && event.anchorStart >= 0) || ('tagStart' in event && event.tagStart >= 0);

/**
 * The value of a short, well-formed map with no anchors, tags or merges, and the offset at which it starts. That is
 * nearly every manifest, and js-yaml reads it several times as fast as yaml does. Undefined for any other text.
 */
export function readPlain(text: string): Readonly<{ value: unknown; start: number }> | undefined {
  if (text.length > LONGEST_PLAIN_TEXT) return undefined;
  try {
    const events = parseEvents(text, { maxDepth: DEEPEST });
    const [, root] = events;
    if (root?.type !== EVENT_ID.MAPPING || events.some(isMarked)) return undefined;
    const values = constructFromEvents(events, { source: text, schema });
    return values.length === 1 ? { value: values[0], start: root.start } : undefined;
  } catch (error) {
    if (error instanceof YAMLException) return undefined;
    throw error;
  }
}
