import { errors, type NatsConnection } from '@nats-io/transport-node';

/** Lines of `Name: value`, each ended by CRLF. */
export type HeaderLines = string;

/** What the client's own `publish` ends in. It queues the parts, and writes all that is queued in one go. */
interface Protocol {
  sendCommand(...parts: Uint8Array[]): void;
}

const NO_DATA = new Uint8Array();
const CRLF = Buffer.from('\r\n');
const SUBJECT = /^\S+$/;

export const headerLine = (name: string, value: string | number): HeaderLines => `${name}: ${value}\r\n`;

/**
 * As the client's `publish`, for what is sent once for each change. That one builds and checks a map of headers, and gives
 * each line memory of its own, which together costs as much as evaluating the change does.
 */
export function publish(
  connection: NatsConnection,
  subject: string,
  data: Uint8Array = NO_DATA,
  { reply = '', headers = '' }: Readonly<{ reply?: string; headers?: HeaderLines }> = {},
): void {
  if (connection.isClosed()) throw new errors.ClosedConnectionError();
  if (!SUBJECT.test(subject)) throw new errors.InvalidSubjectError(subject);
  const head = headers === '' ? '' : `NATS/1.0\r\n${headers}\r\n`;
  const size = head.length + data.length;
  if (size > (connection.info?.max_payload ?? Infinity))
    throw new errors.InvalidArgumentError('the message is larger than max_payload');
  const line =
    head === '' ? `PUB ${subject} ${reply} ${size}\r\n` : `HPUB ${subject} ${reply} ${head.length} ${size}\r\n${head}`;
  (connection as unknown as { protocol: Protocol }).protocol.sendCommand(Buffer.from(line), data, CRLF);
}
