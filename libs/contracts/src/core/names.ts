const LABEL = '[a-z0-9](?:[-a-z0-9]*[a-z0-9])?';
const DNS_LABEL = new RegExp(`^${LABEL}$`);
const DNS_SUBDOMAIN = new RegExp(`^${LABEL}(?:\\.${LABEL})*$`);
const LABEL_VALUE = /^[A-Za-z0-9](?:[-A-Za-z0-9_.]*[A-Za-z0-9])?$/;
export const LONGEST_NAME = 253;

/** What a namespace is named like. */
export const isDnsLabel = (text: string): boolean => text.length <= 63 && DNS_LABEL.test(text);

/** What everything else is named like. */
export const isDnsSubdomain = (text: string): boolean => text.length <= LONGEST_NAME && DNS_SUBDOMAIN.test(text);

export const isLabelValue = (text: string): boolean => text === '' || (text.length <= 63 && LABEL_VALUE.test(text));

export function isLabelKey(text: string): boolean {
  const slash = text.indexOf('/');
  const name = text.slice(slash + 1);
  return name !== '' && isLabelValue(name) && (slash < 0 || isDnsSubdomain(text.slice(0, slash)));
}
