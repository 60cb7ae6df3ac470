/** What JetStream says of a delivery in its reply subject. */
interface DeliveryInfo {
  /** How often the consumer has given the record out, this time included. */
  readonly attempt: number;
  readonly sequence: number;
  /** The consumer's own count of its deliveries. */
  readonly delivery: number;
  /** When the record was stored. */
  readonly time: number;
  readonly pending: number;
}

export const isAckSubject = (subject: string | undefined): subject is string =>
  subject?.startsWith('$JS.ACK.') === true;

export function parseAckSubject(subject: string): DeliveryInfo {
  const tokens = subject.split('.');
  // The longer form has a domain and an account in front.
  const [attempt, sequence, delivery, nanoseconds = '', pending] = tokens.slice(tokens.length === 9 ? 4 : 6);
  const time = Number(nanoseconds.slice(0, -6));
  return {
    attempt: Number(attempt),
    sequence: Number(sequence),
    delivery: Number(delivery),
    time,
    pending: Number(pending),
  };
}
