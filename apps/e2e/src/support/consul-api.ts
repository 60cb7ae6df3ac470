import { reservePort } from '@muster/testing/lab';
import { startFleet } from './fleet.ts';

export async function ask(url, line, body?, headers = {}) {
  const [method, path] = line.includes(' ') ? line.split(' ') : ['GET', line];
  const response = await fetch(`${url}/v1/${path}`, {
    method,
    headers,
    body: typeof body === 'string' ? body : JSON.stringify(body),
  });
  const text = await response.text();
  const isJson = response.headers.get('content-type')?.includes('json');
  return {
    status: response.status,
    body: isJson ? JSON.parse(text) : text,
    index: response.headers.get('x-consul-index'),
  };
}

export const startConsulFleet = (options = {}) =>
  startFleet({ services: ['registration', 'health-aggregation', 'membership', 'gateway', 'consul-api'], ...options });

/** An agent that serves Consul's API, with that API's URL as `consul`. */
export async function startConsulAgent(fleet, config = {}) {
  const args = ['--consul-api', String(await reservePort())];
  const agent = await fleet.startAgent({ name: 'lab', workloads: [], ...config }, { args, ready: true });
  return Object.assign(agent, { consul: `http://127.0.0.1:${args[1]}` });
}
