import { SERVER_REPORTS } from '@muster/platform/credentials';
import type { Term } from '@muster/platform/election';
import { gatherReports } from '@muster/platform/nats';

/** Says nothing where NATS does not show its settings, as with a configuration that is not from `muster init`. */
export async function warnUnlessSynced({ bus, log }: Term): Promise<void> {
  if (!bus.connected) return;
  const reports = await gatherReports(bus.connection, SERVER_REPORTS.jetStream, {});
  const servers = reports
    .filter(({ data }) => data?.config && !data.config.sync_always)
    .map(({ server }) => server.name);
  if (servers.length === 0) return;
  const cure = 'put "sync_interval: always" in its jetstream block, and restart it';
  log.warn({ servers }, `NATS does not sync each write, so after a loss of power a repair may be sent again; ${cure}`);
}
