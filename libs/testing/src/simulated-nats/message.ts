export interface Message {
  readonly subject: string;
  /** Empty for none, as are the headers. */
  readonly reply: string;
  /** The whole block, from "NATS/1.0" to its empty line. */
  readonly headers: string;
  readonly data: Buffer;
}

/** What JetStream needs of the server that it runs in. */
export interface Router {
  /** `message.subject` is what the subscriber sees, which for a consumer's delivery is not where it is sent. */
  send(to: string, message: Message): void;
  hasInterest(subject: string): boolean;
}

export const NO_DATA = Buffer.alloc(0);

type Fields = Readonly<Record<string, string | number>>;

export const headerLines = (fields: Fields): string =>
  Object.entries(fields)
    .map(([name, value]) => `${name}: ${value}\r\n`)
    .join('');

/** A message from the server itself, such as "404 Message Not Found". */
export const statusMessage = (subject: string, status: string, fields: Fields = {}): Message => ({
  subject,
  reply: '',
  headers: `NATS/1.0 ${status}\r\n${headerLines(fields)}\r\n`,
  data: NO_DATA,
});

export function answer(router: Router, { reply }: Message, body: object): void {
  if (reply !== '')
    router.send(reply, { subject: reply, reply: '', headers: '', data: Buffer.from(JSON.stringify(body)) });
}

export function headersOf({ headers }: Message): Map<string, string> {
  return new Map([...headers.matchAll(/^([\w-]+): *(.*)$/gm)].map(([, name = '', value = '']) => [name, value]));
}

/** Tests subjects against filters, which may have the wildcards * and >. */
export function matcher(filters: readonly string[]): (subject: string) => boolean {
  if (!filters.some((filter) => /[*>]/.test(filter))) return (subject) => filters.includes(subject);
  const patternOf = (token: string): string =>
    token === '*' ? '[^.]+' : token === '>' ? '.+' : token.replace(/\W/g, '\\$&');
  const pattern = new RegExp(`^(${filters.map((filter) => filter.split('.').map(patternOf).join('\\.')).join('|')})$`);
  return (subject) => pattern.test(subject);
}
