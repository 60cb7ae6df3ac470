import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { startHttpServer, tempDir } from '@muster/testing';
import { expect, it } from 'vitest';
import { parse } from 'yaml';
import { startFleet } from './support/fleet.ts';
import { muster } from './support/muster.ts';

it("runs Consul's services by its rules, from JSON as it is and from HCL through convert", async () => {
  const [fleet, server] = await Promise.all([
    startFleet({ services: ['registration', 'health-aggregation'] }),
    startHttpServer(),
  ]);
  const http = `http://127.0.0.1:${server.port}/health`;
  const folder = tempDir();
  writeFileSync(join(folder, 'consul.hcl'), 'datacenter = "east"');
  writeFileSync(
    join(folder, 'web.hcl'),
    `service { name = "web", address = "127.0.0.1", port = 80, check { http = "${http}", interval = "1s" } }`,
  );
  const converted = await muster(['convert', '-f', folder]);
  expect(converted).toMatchObject({ code: 0, stderr: expect.stringMatching(/^warning: .*consul.hcl:1: datacenter: /) });
  const json = { Service: { Name: 'job', Address: '127.0.0.1', Token: 'x', Check: { TTL: '1h', Status: 'passing' } } };

  const agent = await fleet.startAgent(`name: vm-1\n---\n${converted.stdout}---\n${JSON.stringify(json)}`);
  await agent.waitForLine('Service.Token: has no effect');
  await expect
    .poll(() => fleet.health('job-vm-1'))
    .toMatchObject({ state: 'healthy', service: 'job', failOpen: false });
  await expect.poll(() => fleet.health('web-vm-1')).toMatchObject({ state: 'healthy', ports: { default: 80 } });
  server.answerAll(429);
  await expect.poll(() => fleet.health('web-vm-1')).toMatchObject({ state: 'degraded', failOpen: false });
  server.answerAll(503);
  await expect
    .poll(() => fleet.health('web-vm-1'))
    .toMatchObject({ state: 'unready', reason: expect.stringMatching(/^http: HTTP 503/) });
});

it("converts the manual's example, from a pipe, to what the manual shows", async () => {
  const page = readFileSync('docs/consul-definitions.md', 'utf8');
  const [[, input], [, output]] = page.matchAll(/^```(?:hcl|yaml)\n(.*?)^```/gms);
  const { stdout, stderr } = await muster(['convert', '-f', '-'], { input });
  expect([parse(stdout), stderr]).toEqual([parse(output), '']);
});

it.each([
  { input: 'service {\n name = "a"\n connect { native = true }\n}', want: 'stdin:3: service.connect: asks for' },
  { input: '{"services": []}', want: 'the files define no service' },
  {
    input:
      '{"service": {"name": "a"}}\n---\n{apiVersion: muster.dev/v1, kind: Workload, metadata: {name: a}, spec: {}}',
    want: 'convert them separately',
  },
])('convert prints nothing, and says "$want"', async ({ input, want }) => {
  expect(await muster(['convert', '-f', '-'], { input })).toEqual({
    code: 1,
    stdout: '',
    stderr: expect.stringContaining(want),
  });
});
