import { translate } from '@muster/domain/manifests';
import { keyOf, pick, type KubeObject } from '@muster/platform/kube';
import { viewSettings } from '@muster/views/traffic';
import type { Adapter } from '../adapter.ts';
import type { Wanted } from '../imports.ts';
import { toUse, toWatch } from '../rights.ts';
import { observeEntries } from './observer.ts';
import { AUTO_GROUP, autoGroupOf, ENTRIES, GROUPS, isControlled, SESSION, type Entry } from './types.ts';
import { IstioView, registrationsOf } from './view.ts';
import { writeEntries } from './writer.ts';

const wantGroup = (group: KubeObject): Wanted => translate(group, { namespace: 'default' });

function wantEntry(entry: Entry, isRegistered: boolean): Wanted {
  // An automatic entry stands for a registration. Once that is with Muster, importing it would take the agent's name.
  if (autoGroupOf(entry) !== '' && (isRegistered || isControlled(entry))) return { manifests: [] };
  const annotations = pick(entry.metadata.annotations, (key) => key !== SESSION);
  const document = { ...entry, metadata: { ...entry.metadata, annotations } };
  const { warnings, ...rest } = translate(document, { namespace: 'default' });
  // Unlike an entry from a file, this one goes when istiod deletes it.
  return { ...rest, warnings: warnings.filter(({ field }) => !field.includes(AUTO_GROUP)) };
}

export const istio: Adapter<{ holdInstances: number }> = {
  name: 'istio',
  rights: {
    observe: toWatch(ENTRIES, GROUPS),
    manage: [toUse(ENTRIES, ['create', 'patch', 'delete']), toUse(ENTRIES, ['patch'], 'status')],
  },
  settings: { holdInstances: viewSettings.holdInstances },
  open(bridge, { holdInstances }) {
    const view = new IstioView(bridge);
    return (term) => {
      view.groupImports.run(term, { want: wantGroup });
      const imports = view.entryImports.run(term, {
        want: (entry) => wantEntry(entry, view.agentsByEntry.keys(keyOf(entry.metadata)).size > 0),
      });
      view.agents.changes.on(term.scope, ({ previous, current }) => {
        imports.addAll([previous, current].flatMap(registrationsOf).filter((key) => view.entries.get(key)));
      });
      observeEntries(term, view);
      writeEntries(term, view, holdInstances);
    };
  },
};
