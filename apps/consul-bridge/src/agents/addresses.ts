import { BlockList, isIP } from 'node:net';
import type { Workload } from '@muster/contracts';
import { MusterError } from '@muster/contracts/core';
import { podFactsOf } from '@muster/domain/model';
import type { Format } from '@muster/platform/runtime';
import type { Access } from '../consul/access.ts';
import { isFromKubernetes } from './agent-check.ts';

const familyOf = (address: string): 'ipv4' | 'ipv6' => (isIP(address) === 6 ? 'ipv6' : 'ipv4');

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

/**
 * Where an agent may be called, which gives it the token. Whoever may register one node can put any address in Consul's
 * catalog, so that never counts. It follows the table of workloads.
 */
export class AgentAddresses {
  /** A host stays when its last pod goes, since that is when its agent must be cleared. */
  readonly #hosts = new Set<string>();
  readonly #own: string;

  constructor(
    private readonly networks: BlockList | undefined,
    { origin }: Pick<Access, 'origin'>,
  ) {
    this.#own = new URL(origin).hostname.replace(/^\[|\]$/g, '');
  }

  allows(address: string): boolean {
    return this.networks?.check(address, familyOf(address)) ?? (this.#hosts.has(address) || address === this.#own);
  }

  move(_key: string, _previous: Workload | undefined, current: Workload | undefined): void {
    const pod = current && isFromKubernetes(current) ? podFactsOf(current) : undefined;
    if (pod) this.#hosts.add(pod.hostIp);
  }

  clear(): void {
    this.#hosts.clear();
  }
}
