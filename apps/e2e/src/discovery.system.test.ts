import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { spawnTethered } from '@muster/platform/process';
import { onCleanup, startHttpServer, tempDir } from '@muster/testing';
import { isInstalled, programPath, reservePort } from '@muster/testing/lab';
import { expect, it } from 'vitest';
import { startDiscovery } from './support/discovery.ts';
import { send } from './support/http.ts';

it.runIf(isInstalled('prometheus'))('gets Prometheus to scrape with its labels, and to follow a failure', async () => {
  const app = await startHttpServer();
  const { fleet, reader, setCheck } = await startDiscovery(app.port);
  const [folder, port] = [tempDir(), await reservePort()];
  const job = (job_name, query) => ({
    job_name,
    http_sd_configs: [
      {
        url: `${fleet.url}/v1/sd/prometheus?${query}`,
        refresh_interval: '200ms',
        authorization: { type: 'Bearer', credentials: reader },
      },
    ],
    relabel_configs: [
      { action: 'labelmap', regex: '__meta_muster_(namespace|service|workload|state)' },
      { action: 'labelmap', regex: '__meta_muster_label_(.+)' },
    ],
  });
  const scrape_configs = [job('all', 'service=app'), job('routable', 'service=app&routable=true')];
  writeFileSync(join(folder, 'config.yml'), JSON.stringify({ global: { scrape_interval: '200ms' }, scrape_configs }));
  const flags = ['--config.file=config.yml', '--storage.tsdb.path=data', `--web.listen-address=127.0.0.1:${port}`];
  const prometheus = spawnTethered(programPath('prometheus'), flags, { cwd: folder });
  onCleanup(() => prometheus.stop(0).then(() => undefined));
  const active = async () =>
    (await send({ url: `http://127.0.0.1:${port}` }, 'GET /api/v1/targets')).body.data.activeTargets;
  const lines = async () =>
    (await active()).map(({ labels, health }) => `${labels.job} ${labels.workload} ${labels.state} ${health}`).sort();

  await expect
    .poll(lines)
    .toEqual([
      'all app-1 healthy up',
      'all app-2 healthy up',
      'routable app-1 healthy up',
      'routable app-2 healthy up',
    ]);
  expect((await active()).map(({ labels }) => labels)).toContainEqual({
    ...{ job: 'all', instance: `127.0.0.1:${app.port}`, namespace: 'default', service: 'app' },
    ...{ workload: 'app-1', state: 'healthy', example_com_team: 'blue' },
  });
  await setCheck('app-2', 'failing');
  await expect.poll(lines).toEqual(['all app-1 healthy up', 'all app-2 unready up', 'routable app-1 healthy up']);
});
