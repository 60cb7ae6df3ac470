import { isDnsLabel, kubeManager, MusterError } from '@muster/contracts/core';
import { lead, peerSettings, type Peer } from '@muster/platform/election';
import { Informers, KubeApi, loadKubeConfig, type KubeObject } from '@muster/platform/kube';
import { Bus, busSettings } from '@muster/platform/nats';
import { defineService, oneOf, setting, text, type Format } from '@muster/platform/runtime';
import { Store } from '@muster/platform/store';
import { MANAGE_ANNOTATION, type Adapter } from './adapter.ts';
import { ADAPTERS } from './adapters.ts';
import { EventRecorder } from './event-recorder.ts';
import { identifyCluster } from './identity.ts';
import { Dispatcher } from './repairs/dispatcher.ts';

export { webhookConfiguration, type WebhookTarget } from './admission/configuration.ts';
export { accessObjects } from './install.ts';
export { customDefinitions } from './resources/definitions.ts';

const names = ADAPTERS.map(({ name }) => name);

export const adapterList: Format<Adapter[]> = {
  placeholder: 'adapters',
  isList: true,
  parse(given) {
    const chosen = given.split(',').map((word) => oneOf('adapter', ['all', ...names]).parse(word.trim()));
    return ADAPTERS.filter(({ name }) => chosen.includes(name) || chosen.includes('all'));
  },
};

export const kubeBridge = defineService({
  name: 'kube-bridge',
  endpointPort: 7405,
  heap: 'smallest',
  settings: {
    cluster: setting(text('name'), "the cluster's name in Muster, which no other cluster may have (required)"),
    ...peerSettings,
    kubeconfig: setting(text('file'), "by default KUBECONFIG, or the pod's service account"),
    adapters: setting(adapterList, `which to run, of ${names.join(', ')}`, 'all'),
    manage: setting(
      adapterList,
      `adapters that write to all their objects, not only to those annotated ${MANAGE_ANNOTATION}`,
    ),
    ...ADAPTERS.reduce((all, { settings }) => ({ ...all, ...settings }), {}),
    ...busSettings,
  },
  start(context, settings, env) {
    const { cluster = '', adapters, manage = [] } = settings;
    if (!isDnsLabel(cluster)) {
      throw new MusterError(
        'usage',
        '--cluster must name the cluster, with up to 63 lower-case letters, digits and inner hyphens',
      );
    }
    const api = new KubeApi(context, loadKubeConfig(settings.kubeconfig, env));
    const informers = new Informers(api, context.scope);
    const store = new Store(Bus.forService(context, settings));
    context.readyWhen('kubernetes', () => informers.problem);

    const dispatcher = new Dispatcher(cluster, informers, store);
    const shared = { context, cluster, manager: kubeManager(cluster), api, informers, store, dispatcher };

    const running = ADAPTERS.filter((each) => adapters.some((chosen) => chosen === each || chosen.requires === each));
    const leaders = running.map((adapter) => {
      const managesAll = manage.includes(adapter);
      const manages = ({ metadata }: KubeObject): boolean =>
        adapter.isNative === true || managesAll || metadata.annotations?.[MANAGE_ANNOTATION] === 'true';
      return adapter.open({ ...shared, recorder: new EventRecorder(api, manages), managesAll, manages }, settings);
    });
    leaders.push((term) => dispatcher.serve(term));
    const peer: Peer = {
      noun: 'the cluster',
      replaces: settings.replaces,
      identify: () => identifyCluster(api),
      trouble: () => informers.problem,
    };
    lead(store, (term) => leaders.forEach((begin) => begin(term)), { electionKey: cluster, peer });
    return undefined;
  },
});
