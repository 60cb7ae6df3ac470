import { beforeAll, expect, it, onTestFinished } from 'vitest';
import { startStack } from './stack.ts';

const SERVERS = ['nats', 'nats-2', 'nats-3'];
let stack;

beforeAll(async () => {
  stack = await startStack('docker-compose.cluster.yml');
});

const signal = (name) => stack.container('demo').exec(['bash', '-c', `kill -${name} $(</tmp/web-1.pid)`]);

async function stateOf(name) {
  const { items } = JSON.parse(await stack.compose('run', '--rm', 'muster', 'get', 'health', '-o', 'json'));
  return items.find(({ workload }) => workload === name)?.state;
}

it('runs two replicas of each service, and keeps each stream on three servers', async () => {
  const running = (await stack.inspect()).map(({ Config }) => Config.Labels['com.docker.compose.service']);
  const single = running.filter((name) => running.indexOf(name) === running.lastIndexOf(name));
  expect(single.sort()).toEqual(['demo', ...SERVERS]);
  for (const server of SERVERS) {
    const { output } = await stack.container(server).exec(['wget', '-qO-', 'http://127.0.0.1:8222/jsz']);
    expect(JSON.parse(output).streams).toBe(4);
  }
});

it('shows a failure and a recovery without the first NATS server', async () => {
  await expect.poll(() => stateOf('web-1')).toBe('healthy');
  await stack.compose('kill', 'nats');
  onTestFinished(async () => void (await stack.compose('up', '--wait')));
  await signal('STOP');
  await expect.poll(() => stateOf('web-1')).toBe('unready');
  await signal('CONT');
  await expect.poll(() => stateOf('web-1')).toBe('healthy');
});
