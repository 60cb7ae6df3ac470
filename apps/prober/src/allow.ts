import type { Guard } from '@muster/agent/probes';
import { isInNetworks, networkList, type Format } from '@muster/platform/runtime';

const PUBLIC = 'public';
/** Where clouds serve an instance's credentials: link-local addresses, and those of AWS for IPv6 and of Alibaba. */
const NEVER = networkList.parse('169.254.0.0/16, fe80::/10, fd00:ec2::254, 100.100.100.200');
/** A connection to one of these goes to this host, whatever else is allowed. */
const UNSPECIFIED = networkList.parse('0.0.0.0/8, ::');
/** With NAT64 and 6to4, which could lead to any of the others. */
const NOT_PUBLIC = networkList.parse(
  '10.0.0.0/8, 100.64.0.0/10, 127.0.0.0/8, 172.16.0.0/12, 192.0.0.0/24, 192.168.0.0/16, 198.18.0.0/15, 224.0.0.0/3, ' +
    '::/96, 64:ff9b::/32, 2002::/16, fc00::/7, fec0::/10, ff00::/8',
);

export const allowList: Format<Guard> = {
  ...networkList,
  parse(given) {
    const words = given.split(',').map((word) => word.trim());
    const named = words.filter((word) => word !== PUBLIC);
    const networks = named.length > 0 ? networkList.parse(named.join()) : undefined;
    return (ip) => {
      if (isInNetworks(NEVER, ip) || isInNetworks(UNSPECIFIED, ip)) return `not probed: no prober connects to ${ip}`;
      if ((networks && isInNetworks(networks, ip)) || (words.includes(PUBLIC) && !isInNetworks(NOT_PUBLIC, ip)))
        return undefined;
      return `not probed: ${ip} is not within the prober's --allow`;
    };
  },
};
