import type { BlockList } from 'node:net';
import { isInNetworks, networkList, type Logger } from '@muster/platform/runtime';

/** What the internet does not route: loopback, private, shared, link-local and reserved addresses. */
const NOT_PUBLIC = networkList.parse(
  `127.0.0.0/8, ::1, 10.0.0.0/8, 172.16.0.0/12, 192.168.0.0/16, fc00::/7, 100.64.0.0/10, 169.254.0.0/16, fe80::/10,
  192.0.0.0/24, 192.0.2.0/24, 198.18.0.0/15, 198.51.100.0/24, 203.0.113.0/24, 240.0.0.0/4, 2001:db8::/32`,
);

/** Gives the test of who may ask. Only the first refusal is logged, since anyone can cause them. */
export function clientFilter(log: Logger, networks: BlockList = NOT_PUBLIC): (client: string) => boolean {
  let hasWarned = false;
  return (client) => {
    if (isInNetworks(networks, client)) return true;
    if (!hasWarned) log.warn({ client }, 'refused a query; if that client is yours, name it in --client-networks');
    hasWarned = true;
    return false;
  };
}
