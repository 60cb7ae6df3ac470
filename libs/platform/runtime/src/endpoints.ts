import type { IncomingMessage, ServerResponse } from 'node:http';
import { CheckGroup, type Answer } from './check-group.ts';
import type { Logger } from './log.ts';
import { Registry } from './metrics.ts';

const HEALTH_PATH = /^\/healthz(?<ready>\/ready)?(?:\/(?<check>[^/]+))?\/?$/;

/** What every process serves: `/healthz` for liveness, `/healthz/ready` for readiness, and `/metrics`. */
export class Endpoints {
  readonly registry = new Registry();
  readonly liveness: CheckGroup;
  readonly readiness: CheckGroup;

  constructor(private readonly log: Logger) {
    this.liveness = new CheckGroup(log);
    this.readiness = new CheckGroup(log);
  }

  /** Answers the request, with 404 if its path is none of these. */
  serve(request: IncomingMessage, response: ServerResponse): void {
    const send = ({ status, body, type = 'text/plain; charset=utf-8' }: Answer & { type?: string }): void => {
      response.writeHead(status, { 'Content-Type': type, 'X-Content-Type-Options': 'nosniff' }).end(body);
    };
    this.#answer(request.url ?? '/').then(send, (error: unknown) => {
      this.log.error({ err: error }, 'cannot answer a probe or a scrape');
      send({ status: 500, body: 'internal server error\n' });
    });
  }

  async #answer(url: string): Promise<Answer & { type?: string }> {
    const [path = '', query = ''] = url.split('?');
    if (path === '/metrics')
      return { status: 200, body: await this.registry.render(), type: this.registry.contentType };
    const parts = HEALTH_PATH.exec(path)?.groups;
    if (!parts) return { status: 404, body: 'not found; try /healthz, /healthz/ready or /metrics\n' };
    const group = parts.ready ? this.readiness : this.liveness;
    return parts.check ? group.answerOne(parts.check) : group.answerAll(new URLSearchParams(query));
  }
}
