import { expect, it } from 'vitest';
import { registrationOf } from './agent-pod.ts';

it("defines a pod's check and its proxy's as consul-k8s does", () => {
  expect(registrationOf({}, { id: 'a', verdict: { Status: 'critical' } }).Checks).toMatchObject([
    { CheckID: 'a', TTL: '100000h', Status: 'critical', SuccessBeforePassing: 1, FailuresBeforeCritical: 1 },
  ]);
  const proxy = { Address: '::1', Port: 20_000, Proxy: { DestinationServiceID: 'a-web' } };
  expect(registrationOf(proxy).Checks).toEqual([
    { Name: 'Proxy Public Listener', TCP: '[::1]:20000', Interval: '10s', DeregisterCriticalServiceAfter: '10m' },
    { Name: 'Destination Alias', AliasService: 'a-web' },
  ]);
});
