import { crc32 } from 'node:zlib';
import { PEER_PORT, splitAddress } from './addresses.ts';
import { Ring } from './ring.ts';
import type { PeerView } from './watcher.ts';

/** One agent's word never takes out another. */
export const WATCHERS_NEEDED = 2;
/** How long a suspected host has to answer over the bus. */
export const BUS_PING_MS = 250;

interface Member {
  readonly agent: string;
  readonly address: string;
  readonly zone: string;
}

/** The agents that advertise one IP address. */
export interface Host {
  readonly ip: string;
  readonly members: Map<string, Member>;
  /** The one that watches, and is watched, for them all. */
  delegate: Member;
  /** How often it has been set aside. Each time it comes back in another place. */
  attempts: number;
  place: string;
  /** What its delegate should have as its peers, once that has been worked out. */
  assignment: Readonly<{ peers: readonly Host[]; checksum: number }> | undefined;
  /** The last view that its delegate gave of that assignment. */
  view: PeerView | undefined;
  reaches: readonly Host[];
  suspects: readonly Host[];
}

const NOBODY: readonly never[] = [];

/** Hosts of a zone are next to each other. The hash parts those of one rack, which tend to die together. */
const placeOf = ({ ip, delegate, attempts }: Host): string => `${delegate.zone} ${crc32(`${attempts} ${ip}`)} ${ip}`;

/** The usual port is the one that a firewall is open for. */
const rankOf = ({ agent, address }: Member): string => `${splitAddress(address).port === PEER_PORT ? 0 : 1} ${agent}`;

/** A host can send only within its own family, and loopback is another machine for each. */
const networkOf = (ip: string): string =>
  `${ip.includes(':') ? 6 : 4}${ip === '::1' || ip.startsWith('127.') ? ' loopback' : ''}`;

/**
 * Which hosts watch each other, and what they say. It follows from the agents' addresses alone, so a new leader comes to
 * the same assignments and has nothing to tell the fleet.
 */
export class PeerGraph {
  readonly #hosts = new Map<string, Host>();
  readonly #hostOfAgent = new Map<string, Host>();
  readonly #rings = new Map<string, Ring<Host>>();

  /** `onChange` is told of each host whose agents, watchers or their views have changed. */
  constructor(private readonly onChange: (host: Host) => void) {}

  hostOf(agent: string): Host | undefined {
    return this.#hostOfAgent.get(agent);
  }

  join(member: Member): void {
    const { agent, address, zone } = member;
    const known = this.hostOf(agent)?.members.get(agent);
    if (known?.address === address && known.zone === zone) return;
    this.leave(agent);
    const { ip } = splitAddress(address);
    const blank = { attempts: 0, place: '', assignment: undefined, view: undefined, reaches: NOBODY, suspects: NOBODY };
    const host: Host = this.#hosts.get(ip) ?? { ip, members: new Map(), delegate: member, ...blank };
    this.#hosts.set(ip, host);
    this.#hostOfAgent.set(agent, host);
    host.members.set(agent, member);
    if (host.members.size === 1 || rankOf(member) < rankOf(host.delegate)) this.#appoint(host, member);
    else this.onChange(host);
  }

  leave(agent: string): void {
    const host = this.hostOf(agent);
    if (!host) return;
    this.#hostOfAgent.delete(agent);
    host.members.delete(agent);
    if (host.delegate.agent !== agent) return;
    const [first, ...others] = host.members.values();
    if (first)
      return this.#appoint(
        host,
        others.reduce((a, b) => (rankOf(a) < rankOf(b) ? a : b), first),
      );
    this.#remove(host);
    this.#hosts.delete(host.ip);
  }

  /** Takes a host that nobody reaches out of the way, so that its neighbours get peers of use. False if it is in none. */
  setAside(host: Host): boolean {
    const ring = this.#ringOf(host);
    if (ring.isSmall || ring.neighboursOf(host).length === 0) return false;
    this.#remove(host);
    host.attempts++;
    return true;
  }

  readmit(host: Host): void {
    if (this.#hosts.get(host.ip) === host) this.#appoint(host, host.delegate);
  }

  /** Takes in an agent's view. If that is of an outdated assignment, it gives the present one. */
  hear(agent: string, view: PeerView): { peers: string[]; peersChecksum: number } | undefined {
    const host = this.hostOf(agent);
    if (host?.delegate.agent !== agent) return view.peersChecksum === 0 ? undefined : { peers: [], peersChecksum: 0 };
    const { peers, checksum } = (host.assignment ??= this.#assign(host));
    if (view.peersChecksum !== checksum) {
      // A new process has seen nothing yet. Otherwise its last word stands, for the peers that it keeps.
      if (view.peersChecksum === 0) this.#setView(host, undefined);
      return { peers: peers.map(({ delegate }) => delegate.address), peersChecksum: checksum };
    }
    if (view.reached !== host.view?.reached || view.suspected !== host.view.suspected) this.#setView(host, view);
    return undefined;
  }

  /** The agents that would notice its death. */
  watchersOf(host: Host): string[] {
    return this.#neighboursWho(host, ({ reaches, suspects }) => reaches.includes(host) && !suspects.includes(host));
  }

  /** The agents that cannot reach it any more, if they are enough to count. */
  suspectedBy(host: Host): string[] | undefined {
    const agents = this.#neighboursWho(host, ({ suspects }) => suspects.includes(host));
    return agents.length >= WATCHERS_NEEDED ? agents : undefined;
  }

  #neighboursWho(host: Host, holds: (neighbour: Host) => boolean): string[] {
    const neighbours = this.#ringOf(host).neighboursOf(host);
    return neighbours.filter(holds).map(({ delegate }) => delegate.agent);
  }

  #assign(host: Host): NonNullable<Host['assignment']> {
    const peers = this.#ringOf(host).neighboursOf(host);
    return { peers, checksum: crc32(peers.map(({ delegate }) => delegate.address).join()) };
  }

  #setView(host: Host, view: PeerView | undefined): void {
    const peers = host.assignment?.peers ?? NOBODY;
    const those = (bits = 0): readonly Host[] => (bits === 0 ? NOBODY : peers.filter((_, at) => bits & (1 << at)));
    const concerned = new Set([...host.reaches, ...peers]);
    host.view = view && { peersChecksum: view.peersChecksum, reached: view.reached, suspected: view.suspected };
    [host.reaches, host.suspects] = [those(view?.reached), those(view?.suspected)];
    for (const peer of concerned) this.onChange(peer);
  }

  #appoint(host: Host, delegate: Member): void {
    this.#remove(host);
    host.delegate = delegate;
    host.place = placeOf(host);
    const ring = this.#ringOf(host);
    ring.add(host);
    this.#reassign([host, ...ring.neighboursOf(host)]);
  }

  #remove(host: Host): void {
    const ring = this.#ringOf(host);
    const neighbours = ring.neighboursOf(host);
    ring.delete(host);
    host.reaches = host.suspects = NOBODY;
    this.#reassign([host, ...neighbours]);
  }

  #reassign(hosts: readonly Host[]): void {
    for (const host of hosts) host.assignment = host.view = undefined;
    for (const host of hosts) this.onChange(host);
  }

  #ringOf({ ip }: Host): Ring<Host> {
    const network = networkOf(ip);
    const ring = this.#rings.get(network) ?? new Ring<Host>();
    this.#rings.set(network, ring);
    return ring;
  }
}
