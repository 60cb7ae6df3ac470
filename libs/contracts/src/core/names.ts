const LABEL = '[a-z0-9](?:[-a-z0-9]*[a-z0-9])?';
const DNS_LABEL = new RegExp(`^${LABEL}$`);
const DNS_SUBDOMAIN = new RegExp(`^${LABEL}(?:\\.${LABEL})*$`);
const LOOSE_LABEL = '\\w(?:[-\\w]*\\w)?';
const LOOSE_NAME = new RegExp(`^${LOOSE_LABEL}(?:\\.${LOOSE_LABEL})*$`);
const LABEL_VALUE = /^[A-Za-z0-9](?:[-A-Za-z0-9_.]*[A-Za-z0-9])?$/;
export const LONGEST_NAME = 253;

/** What a namespace is named like. */
export const isDnsLabel = (text: string): boolean => text.length <= 63 && DNS_LABEL.test(text);

/** What services and hosts are named like: a DNS name that may have capitals and underscores, as resolvers allow. */
export const isLooseDnsName = (text: string): boolean => text.length <= LONGEST_NAME && LOOSE_NAME.test(text);

/** A service's name is shown as written and compared in this form, since DNS and HTTP cannot tell `Web` from `web`. */
export const foldService = (name: string): string => name.toLowerCase();

export const isSameService = (a: string, b: string): boolean => a === b || foldService(a) === foldService(b);

/** What everything else is named like. */
export const isDnsSubdomain = (text: string): boolean => text.length <= LONGEST_NAME && DNS_SUBDOMAIN.test(text);

export const isLabelValue = (text: string): boolean => text === '' || (text.length <= 63 && LABEL_VALUE.test(text));

export function isLabelKey(text: string): boolean {
  const slash = text.indexOf('/');
  const name = text.slice(slash + 1);
  return name !== '' && isLabelValue(name) && (slash < 0 || isDnsSubdomain(text.slice(0, slash)));
}
