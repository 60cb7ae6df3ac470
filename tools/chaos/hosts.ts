import { readFileSync, writeFileSync } from 'node:fs';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import type { Dice } from './dice.ts';
import { Program } from './program.ts';
import { serve } from './serve.ts';
import type { Stage } from './stage.ts';

const HOSTS = 3;
const WORKLOADS_PER_HOST = 4;
/** The first host also has these, of the service and policy `web`. The others' are `hosts`. */
export const WEBS = ['web-0', 'web-1'];

export interface RealHost {
  readonly agent: Program;
  readonly workloads: readonly string[];
}

/** Real agents, whose workloads break and are mended by most repairs. One server is both workload and webhook. */
export class Hosts {
  readonly all: RealHost[] = [];
  /** A workload's health is at its name. */
  port = 0;
  readonly #broken = new Set<string>();
  readonly #beyondRepair = new Set<string>();
  readonly #dice: Dice;
  /** Each run of an action adds a line. */
  readonly #actionLog: string;
  #actionsSeen = 0;

  private constructor(private readonly stage: Stage) {
    this.#dice = stage.dice.named('hosts');
    this.#actionLog = join(stage.folder, 'actions.log');
  }

  static async start(stage: Stage, token?: string): Promise<Hosts> {
    const hosts = new Hosts(stage);
    hosts.port = await serve(stage, (request, response) => hosts.#answer(request, response));
    const tokenFile = join(stage.folder, 'join-token');
    if (token !== undefined) writeFileSync(tokenFile, token);
    const nats = stage.secrets && { tokenFile, caFile: stage.secrets.file('ca.crt') };

    writeFileSync(hosts.#actionLog, '');
    stage.scope.every(100, () => hosts.#readActions());
    for (let index = 1; index <= HOSTS; index++) await hosts.#add(`host-${index}`, index === 1 ? WEBS : [], nats);
    return hosts;
  }

  get workloads(): string[] {
    return this.all.flatMap(({ workloads }) => workloads);
  }

  get webhookUrl(): string {
    return `http://127.0.0.1:${this.port}/repair`;
  }

  get actionsRun(): number {
    return this.#actionsSeen;
  }

  /** Now and then it breaks more than the budget allows, or one recovers by itself. */
  change(workload = this.#dice.pick(this.workloads)): void {
    if (this.#broken.has(workload)) this.#mend(workload);
    else this.#break(workload);
  }

  /** Only `mendAll` mends it. */
  breakBeyondRepair(workload: string): void {
    this.#beyondRepair.add(workload);
    this.#break(workload);
  }

  mendAll(): void {
    this.#beyondRepair.clear();
    for (const workload of this.#broken) this.#mend(workload);
  }

  #break(workload: string): void {
    this.#broken.add(workload);
    this.stage.note({ type: 'down', cause: 'broken', workloads: [workload] });
  }

  #mend(workload: string): void {
    if (this.#beyondRepair.has(workload)) return;
    if (this.#broken.delete(workload)) this.stage.note({ type: 'up', cause: 'broken', workloads: [workload] });
  }

  async #add(name: string, webs: readonly string[], nats: object | undefined): Promise<void> {
    const workloads = [...Array.from({ length: WORKLOADS_PER_HOST }, (_, index) => `${name}-${index}`), ...webs];
    const serviceOf = (workload: string): string => (webs.includes(workload) ? 'web' : 'hosts');
    const entryOf = (workload: string): object => ({
      ...{
        name: workload,
        service: serviceOf(workload),
        address: '127.0.0.1',
        labels: { policy: serviceOf(workload) },
      },
      checks: [
        {
          name: 'alive',
          role: 'liveness',
          httpGet: { port: this.port, path: `/${workload}` },
          periodSeconds: 0.25,
          timeoutSeconds: 10,
        },
      ],
      actions: { restart: { command: ['sh', '-c', 'echo "$MUSTER_STEP_ID $0" >>"$1"', workload, this.#actionLog] } },
    });
    const file = join(this.stage.folder, `${name}.json`);
    writeFileSync(file, JSON.stringify({ name, nats, workloads: workloads.map(entryOf) }));
    const args = ['agent', '--config', file, '--data-dir', join(this.stage.folder, name)];
    this.all.push({ agent: await Program.start(this.stage, name, () => args), workloads });
  }

  #readActions(): void {
    const lines = readFileSync(this.#actionLog, 'utf8').split('\n').slice(this.#actionsSeen, -1);
    this.#actionsSeen += lines.length;
    for (const [id = '', workload = ''] of lines.map((line) => line.split(' '))) {
      this.stage.note({ type: 'step', by: 'action', id, workload });
      if (this.#dice.chance(70)) this.#mend(workload);
    }
  }

  async #answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    if (request.method === 'POST') {
      const { workload } = ((await json(request)) as { data: { workload: string } }).data;
      this.stage.note({ type: 'step', by: 'webhook', id: String(request.headers['webhook-id']), workload });
      this.#mend(workload);
    }
    response.writeHead(this.#broken.has(request.url?.slice(1) ?? '') ? 500 : 200).end();
  }
}
