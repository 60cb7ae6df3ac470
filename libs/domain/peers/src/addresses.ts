import { BlockList, isIP, isIPv6, SocketAddress } from 'node:net';

export const PEER_PORT = 7412;
/** Below it are the ports of other services. */
const LOWEST_PORT = 1024;

/** Addresses that name no one host: unspecified, link-local, multicast and broadcast. */
const NO_HOST = new BlockList();
NO_HOST.addSubnet('0.0.0.0', 8);
NO_HOST.addSubnet('169.254.0.0', 16);
NO_HOST.addSubnet('224.0.0.0', 3);
NO_HOST.addAddress('::', 'ipv6');
NO_HOST.addSubnet('fe80::', 10, 'ipv6');
NO_HOST.addSubnet('ff00::', 8, 'ipv6');

const familyOf = (ip: string): 'ipv4' | 'ipv6' => (isIPv6(ip) ? 'ipv6' : 'ipv4');

/** Takes `192.0.2.1:7412` or `[2001:db8::1]:7412`. */
export function splitAddress(address: string): { ip: string; port: number } {
  const [, ip = '', port] = /^\[?([^[\]%]+?)\]?:(\d{1,5})$/.exec(address) ?? [];
  return { ip, port: Number(port) };
}

/** One spelling for each address, which is how a socket gives it. */
const canonical = (ip: string): string =>
  new SocketAddress({ address: ip, family: familyOf(ip) }).address.replace(/^::ffff:(?=\d+\.)/, '');

interface Proof {
  /** Where NATS has seen the agent connect from. Undefined in a fleet without credentials. */
  readonly seenAt: string | undefined;
  /** Where an admin lets agents advertise any address. */
  readonly networks: BlockList | undefined;
}

/** The address that other agents may be told to send to. An agent's word is not enough, or it could name a stranger. */
export function evaluateAdvertised(
  advertised: string,
  { seenAt, networks }: Proof,
): { peerAddress: string; peerProblem: string } {
  const refuse = (peerProblem: string): ReturnType<typeof evaluateAdvertised> => ({ peerAddress: '', peerProblem });
  if (advertised === '') return refuse('');
  const { ip: given, port } = splitAddress(advertised);
  const ip = isIP(given) === 0 ? '' : canonical(given);
  if (ip === '' || NO_HOST.check(ip, familyOf(ip)) || !(port >= LOWEST_PORT && port < 2 ** 16))
    return refuse(
      `it advertises no address of one host with a port from ${LOWEST_PORT}; check --advertise and --peer-port`,
    );
  const isProved = seenAt === undefined || (isIP(seenAt) !== 0 && canonical(seenAt) === ip);
  if (isProved || networks?.check(ip, familyOf(ip)))
    return { peerAddress: `${isIPv6(ip) ? `[${ip}]` : ip}:${port}`, peerProblem: '' };
  const cure = "if other hosts reach it there, add that network to registration's --peer-networks";
  return refuse(`it advertises ${ip}, and NATS sees it at ${seenAt || 'no known address'}; ${cure}`);
}
