import { kinds, type Kind, type Resource } from '@muster/contracts';
import { differencesOf, presentResource } from '@muster/domain/manifests';

const MOST_FIELDS = 20;
/** Any text of another kind might be a secret, so only the names of its fields are told. */
const WITH_VALUES: readonly Kind[] = [kinds.Maintenance, kinds.Silence, kinds.WeightOverride, kinds.ServicePolicy];

/** Empty if nothing has changed. */
export function describeWrite(kind: Kind, outcome: string, before: Resource | undefined, after: Resource): string {
  if (outcome === 'unchanged') return '';
  const show = (resource: Resource): ReturnType<typeof presentResource> =>
    presentResource(kind, resource, { withSecrets: true });
  const hasValues = WITH_VALUES.includes(kind);
  const differences =
    outcome === 'configured' || (outcome === 'created' && hasValues)
      ? differencesOf(before && show(before), show(after))
      : [];
  const fields = differences.map(({ path, after: value }) =>
    hasValues && path.startsWith('spec') && value !== undefined ? `${path}=${JSON.stringify(value)}` : path,
  );
  if (before && outcome === 'configured' && before.status.managedBy !== after.status.managedBy)
    fields.push(`taken over from ${before.status.managedBy}`);
  const more = fields.length > MOST_FIELDS ? ` and ${fields.length - MOST_FIELDS} more` : '';
  return `${outcome} ${kind.name} ${after.metadata.name}${fields.length > 0 ? `: ${fields.slice(0, MOST_FIELDS).join(', ')}${more}` : ''}`;
}
