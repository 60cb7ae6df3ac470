/** `unknown` is for what could not be looked at. Only `failing` makes the command exit with 1. */
export type Status = 'ok' | 'warning' | 'failing' | 'unknown';

export interface Finding {
  /** What was looked at. Scripts go by these names. */
  readonly check: string;
  readonly status: Status;
  readonly message: string;
  /** Empty if all is well. */
  readonly cure: string;
}

export const ok = (check: string, message: string): Finding => ({ check, status: 'ok', message, cure: '' });

const finding =
  (status: Status) =>
  (check: string, message: string, cure: string): Finding => ({ check, status, message, cure });

export const warning = finding('warning');
export const failing = finding('failing');
export const unknown = finding('unknown');
