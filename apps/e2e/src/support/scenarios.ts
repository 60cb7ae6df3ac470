import { startHttpServer } from '@muster/testing';
import { scriptedAgent, ttlClaim } from '@muster/testing/bus';
import { expect } from 'vitest';

export { manifest, scriptedAgent, ttlClaim } from '@muster/testing/bus';

/** A check that gives its verdict on the first result, and is patient with a loaded machine and a running clock. */
export const quick = (name, handler) => ({
  name,
  periodSeconds: 0.1,
  timeoutSeconds: 3600,
  failureThreshold: 1,
  ...handler,
});

export const stateOf = (fleet, name) => expect.poll(() => fleet.health(name)?.state);

export const conditionOf = (event, type) => event?.conditions.find((condition) => condition.type === type);

/** Undefined if there is none. */
export async function read(fleet, plural, name) {
  const response = await fetch(`${fleet.url}/v1/namespaces/default/${plural}/${name}`);
  return response.ok ? response.json() : undefined;
}

/** Agents without workloads that stay, so that the silence of as many others is no mass silence. */
export async function steadyAgents(fleet, count) {
  for (let i = 0; i < count; i++) {
    const agent = await scriptedAgent(fleet, `steady-${i}`, []);
    agent.beat(await agent.hello());
  }
}

/** Moves the fleet's clock through a lease and a cleanup, which it watches on an agent that never comes back. */
export async function outlastALease(fleet, name = 'canary') {
  const agent = await scriptedAgent(fleet, name, [ttlClaim(name)]);
  await expect.poll(async () => agent.report(await agent.hello(), 1, 'passing')).toEqual({});
  await fleet.clock.runUntil(stateOf(fleet, name).toBe('removed'));
}

/** The agent vm-1, with the healthy workload web-1, whose server it gives. */
export async function startWithAgent(fleet, options) {
  const web = await startHttpServer();
  const checks = [quick('ready', { httpGet: { port: web.port }, periodSeconds: 0.5 })];
  const workloads = [{ name: 'web-1', service: 'web', address: '127.0.0.1', checks }];
  const agent = await fleet.startAgent({ name: 'vm-1', workloads }, options);
  await stateOf(fleet, 'web-1').toBe('healthy');
  return { web, agent, healthy: fleet.health('web-1') };
}
