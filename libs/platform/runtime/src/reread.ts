import { isSame, messageOf, SECOND } from '@muster/contracts/core';
import type { Context } from './host.ts';

const REREAD_MS = SECOND;

interface Source<Content> {
  /** For the log, as in "renewed the certificate". */
  readonly what: string;
  readonly read: () => Content;
  /** Throws if the content is of no use. */
  readonly check: (content: Content) => void;
}

/**
 * Returns what files hold now, and passes on each later change that is of use. They are read again and again, because
 * Kubernetes and certbot renew a file by swapping a link, which a watch would miss.
 */
export function reread<Content>(
  { scope, log }: Context,
  { what, read, check }: Source<Content>,
  onChange: (content: Content) => void,
): Content {
  let seen = read();
  check(seen);
  let complaint: string | undefined;
  scope.every(REREAD_MS, () => {
    try {
      const content = read();
      if (isSame(content, seen)) return;
      check((seen = content));
      onChange(content);
      complaint = undefined;
      log.info(`renewed ${what}`);
    } catch (error) {
      if (complaint !== messageOf(error)) log.warn({ reason: messageOf(error) }, `keeping ${what}`);
      complaint = messageOf(error);
    }
  });
  return seen;
}
