import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { spawnTethered } from '@muster/platform/process';
import { fakeClock, onCleanup, startHttpServer, tempDir } from '@muster/testing';
import { isInstalled, programPath, reservePort } from '@muster/testing/lab';
import { expect, it } from 'vitest';
import { stringify } from 'yaml';
import { startFleet } from './support/fleet.ts';
import { workloadsIn } from './support/http.ts';
import { REPAIR_SERVICES } from './support/repairs.ts';
import { manifest } from './support/scenarios.ts';

it.runIf(isInstalled('alertmanager'))(
  'shows an incident in Alertmanager, also after its restart, and then its end',
  async () => {
    const [pager, port, folder] = [await startHttpServer(), await reservePort(), tempDir()];
    const route = { receiver: 'pager', group_wait: '0s', group_interval: '1s' };
    writeFileSync(
      join(folder, 'config'),
      stringify({ route, receivers: [{ name: 'pager', webhook_configs: [{ url: pager.url }] }] }),
    );
    const start = () => {
      const flags = [
        `--config.file=${folder}/config`,
        `--storage.path=${tempDir()}`,
        `--web.listen-address=127.0.0.1:${port}`,
      ];
      const child = spawnTethered(programPath('prometheus-alertmanager'), [...flags, '--cluster.listen-address='], {
        onLine: () => undefined,
      });
      onCleanup(() => child.stop());
      return child;
    };
    const first = start();
    const url = `http://127.0.0.1:${port}/api/v2/alerts`;
    const alerts = async () => (await fetch(url)).json();

    const clock = fakeClock({ isTicking: true });
    const fleet = await startFleet({ services: [...REPAIR_SERVICES, 'incidents'] });
    await fleet.startService('notifier', { clock });
    await workloadsIn(fleet, 'default').add('db-1', { service: 'db' });
    await fleet.apply([
      manifest('ServicePolicy', 'db', { alertAfter: '1s' }),
      manifest('Webhook', 'alerts', { url, format: 'alertmanager', timeout: '10m' }),
    ]);
    const set = (status) =>
      fleet.client().setCheck({ namespace: 'default', name: 'db-1' }, 'up', { status, role: 'readiness' });
    await set('failing');
    const labels = { alertname: 'MusterIncident', service: 'db', severity: 'critical', incident: 'db-1' };
    await expect.poll(alerts).toMatchObject([{ labels, status: { state: 'active' } }]);

    await first.stop();
    start();
    await clock.runUntil(expect.poll(alerts).toMatchObject([{ labels }]));
    await set('passing');
    await expect
      .poll(() => JSON.parse(pager.requests.at(-1).body), { timeout: 45_000 })
      .toMatchObject({ status: 'resolved', commonLabels: labels });
    expect(await alerts()).toEqual([]);
  },
);
