import { exportProblems } from '@muster/contracts';
import { isDnsLabel, MusterError } from '@muster/contracts/core';
import { lead } from '@muster/platform/election';
import { Bus, busSettings } from '@muster/platform/nats';
import {
  defineService,
  duration,
  oneOf,
  setting,
  text,
  toggle,
  wholeNumber,
  type Format,
} from '@muster/platform/runtime';
import { Store } from '@muster/platform/store';
import { viewSettings } from '@muster/views/traffic';
import { AgentPods } from './agent-mode/agent-pods.ts';
import { Catalog } from './catalog/catalog.ts';
import { readAccess } from './consul/access.ts';
import { ConsulClient } from './consul/client.ts';
import { Exports, openView } from './exports.ts';
import { keepLegacyChecks } from './legacy/legacy-checks.ts';
import { Problems } from './problems.ts';

const interval: Format<number> = {
  ...duration,
  parse(given) {
    const ms = duration.parse(given);
    if (ms < 100) throw new MusterError('usage', `${JSON.stringify(given)} is too short; give 100ms or more`);
    return ms;
  },
};

export const consulBridge = defineService({
  name: 'consul-bridge',
  endpointPort: 7406,
  settings: {
    cluster: setting(text('name'), 'marks its instances in Consul, so no other bridge may have it (required)'),
    mesh: viewSettings.mesh,
    managedPods: setting(oneOf('place', ['catalog', 'agent']), "in the catalog, or on their nodes' agents", 'catalog'),
    adopt: setting(toggle, 'take over the instances that consul-k8s registered for the same pods', 'false'),
    auditInterval: setting(interval, 'how often to look for what Consul or an agent has lost', '10s'),
    orphanGrace: setting(interval, 'how long to keep an instance that the store knows nothing of', '1h'),
    callTimeout: setting(interval, 'how long Consul or an agent may take to answer', '5s'),
    agentScheme: setting(oneOf('scheme', ['http', 'https']), "of the agents on pods' nodes", 'http'),
    agentPort: setting(wholeNumber(1, 65535, 'port'), 'of those agents; by default 8500, or 8501 with https'),
    ...busSettings,
  },
  start(context, settings) {
    const { cluster = '', mesh, agentScheme, agentPort = agentScheme === 'https' ? 8501 : 8500 } = settings;
    if (!isDnsLabel(cluster)) {
      throw new MusterError(
        'usage',
        '--cluster must name this bridge, with up to 63 lower-case letters, digits and inner hyphens',
      );
    }
    const access = readAccess(process.env);
    const store = new Store(Bus.forService(context, settings));
    const view = openView(store, mesh);
    const problemTable = store.table(exportProblems);

    let catalog: Catalog | undefined;
    context.readyWhen('consul', () => catalog?.obstacle);
    lead(
      store,
      (term) => {
        const options = { ...settings, cluster, agentPort };
        const exports = new Exports(term, view, options);
        const problems = new Problems(term, problemTable, exports, `${context.name}.${cluster}`);
        const client = new ConsulClient(term, access, options.callTimeout);
        const agentParts = { term, access, exports, problems, options };
        catalog = new Catalog(term, client, exports, problems, options);
        new AgentPods(agentParts, client, options);
        keepLegacyChecks(agentParts);
      },
      cluster,
    );
    return undefined;
  },
});
