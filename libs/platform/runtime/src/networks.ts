import { BlockList, isIP } from 'node:net';
import { MusterError } from '@muster/contracts/core';
import type { Format } from './settings.ts';

const familyOf = (address: string): 'ipv4' | 'ipv6' => (isIP(address) === 6 ? 'ipv6' : 'ipv4');

export const isInNetworks = (networks: BlockList, address: string): boolean =>
  networks.check(address, familyOf(address));

export const networkList: Format<BlockList> = {
  placeholder: 'networks',
  isList: true,
  parse(given) {
    const networks = new BlockList();
    for (const word of given.split(',').map((each) => each.trim())) {
      const [, address = '', bits] = /^([^/]+)(?:\/(\d+))?$/.exec(word) ?? [];
      const most = isIP(address) === 6 ? 128 : 32;
      if (isIP(address) === 0 || Number(bits ?? most) > most)
        throw new MusterError(
          'usage',
          `${JSON.stringify(word)} is not a network; write an IP, or one like 10.0.0.0/16`,
        );
      networks.addSubnet(address, Number(bits ?? most), familyOf(address));
    }
    return networks;
  },
};
