import { SECOND } from '@muster/contracts/core';
import type { Bus } from '@muster/platform/nats';

const PAGE = 1000;
const PATIENCE = { timeout: 5 * SECOND };
/** Every server answers a ping, and nothing says how many there are. */
const GATHER_MS = 250;

export interface Connection {
  readonly server: string;
  readonly cid: number;
  readonly user: string;
}

interface Listing {
  readonly server: { readonly id: string };
  readonly data?: {
    readonly connections?: readonly { readonly cid: number; readonly authorized_user?: string }[] | null;
  };
}

const connectionsIn = ({ server, data }: Listing): Connection[] =>
  (data?.connections ?? []).map(({ cid, authorized_user: user = '' }) => ({ server: server.id, cid, user }));

/** The clients of all NATS servers, as the system account sees them. */
export class Connections {
  constructor(private readonly system: Bus) {}

  async list(user?: string): Promise<Connection[]> {
    const { connection } = this.system;
    const query = (offset: number): string => JSON.stringify({ auth: true, user, offset, limit: PAGE });
    const pages: Connection[][] = [];
    const options = { strategy: 'stall', maxWait: PATIENCE.timeout, stall: GATHER_MS } as const;
    for await (const reply of await connection.requestMany('$SYS.REQ.SERVER.PING.CONNZ', query(0), options)) {
      pages.push(connectionsIn(reply.json<Listing>()));
    }
    if (pages.length === 0) throw new Error('no NATS server lists its connections');

    const all = pages.flat();
    for (let page of pages) {
      for (let offset = PAGE; page.length === PAGE; offset += PAGE) {
        const subject = `$SYS.REQ.SERVER.${page[0]?.server ?? ''}.CONNZ`;
        page = connectionsIn((await connection.request(subject, query(offset), PATIENCE)).json<Listing>());
        all.push(...page);
      }
    }
    return all;
  }

  async cut({ server, cid }: Connection): Promise<void> {
    await this.system.connection.request(`$SYS.REQ.SERVER.${server}.KICK`, JSON.stringify({ cid }), PATIENCE);
  }
}
