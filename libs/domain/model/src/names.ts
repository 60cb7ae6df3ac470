import { createHash } from 'node:crypto';

const LABEL = '[a-z0-9](?:[-a-z0-9]*[a-z0-9])?';
const DNS_LABEL = new RegExp(`^${LABEL}$`);
const DNS_SUBDOMAIN = new RegExp(`^${LABEL}(?:\\.${LABEL})*$`);
const LABEL_VALUE = /^[A-Za-z0-9](?:[-A-Za-z0-9_.]*[A-Za-z0-9])?$/;
const LONGEST_NAME = 253;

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

/** A valid name stays as it is. Any other is repaired and gets a hash of the original, so that no two collide. */
export function normaliseName(foreign: string): string {
  if (isDnsSubdomain(foreign)) return foreign;
  const hash = createHash('sha256').update(foreign).digest('hex').slice(0, 8);
  const stem = foreign
    .slice(0, LONGEST_NAME - hash.length - 1)
    .replace(/[^A-Za-z0-9.]/g, '-')
    .toLowerCase()
    .split('.')
    .map((label) => label.replace(/^-+|-+$/g, ''))
    .filter((label) => label !== '')
    .join('.');
  return stem === '' ? hash : `${stem}-${hash}`;
}

/** The name of a workload that an agent registers from a group, as Istio forms it. */
export function automaticName(group: string, address: string, network: string): string {
  return normaliseName([group, address.replaceAll(':', '-'), network].filter((part) => part !== '').join('-'));
}
