import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { parse } from 'yaml';

const read = (file) => parse(readFileSync(file, 'utf8'));

it("aims each probe of the compose file's agent at the workload's own container", () => {
  const [{ address, checks }] = read('deploy/compose/agent.yaml').workloads;
  expect(read('docker-compose.yml').services).toHaveProperty(address);
  expect(checks.map(({ httpGet, tcpSocket }) => (httpGet ?? tcpSocket).host)).toEqual([address, address]);
});
