import type { VNode } from 'preact';
import { useReading } from '../data/reading.ts';
import { useSession } from '../data/session.ts';
import { keyOf, type List, type Mesh, type Namespace, type Roll } from '../data/shapes.ts';
import { hrefOf } from '../location.ts';
import { Awaited, Card, Page, Placeholder } from '../parts/page.tsx';
import { Status } from '../parts/status.tsx';
import { count, sentence } from '../words.ts';

export function Meshes(): VNode {
  const meshes = useReading<List<Mesh>>('v1/meshes');
  const rolls = useReading<List<Roll>>('v1/memberrolls');
  const namespaces = useReading<List<Namespace>>('v1/namespaces');
  const awaited = [meshes, rolls, namespaces].find(({ value }) => !value) ?? {};
  return (
    <Page title="Meshes" note="Only a mesh’s members get its traffic.">
      {meshes.value && rolls.value && namespaces.value ? (
        <Membership meshes={meshes.value.items} rolls={rolls.value.items} namespaces={namespaces.value.items} />
      ) : (
        <Awaited reading={awaited} />
      )}
    </Page>
  );
}

interface Props {
  readonly meshes: readonly Mesh[];
  readonly rolls: readonly Roll[];
  readonly namespaces: readonly Namespace[];
}

function Membership({ meshes, rolls, namespaces }: Props): VNode {
  const isPartial = useSession().caller.namespaces.length > 0;
  // A caller who is limited to some namespaces may see a member and not its mesh.
  const members = new Map<string, Namespace[]>(meshes.map((mesh) => [keyOf(mesh), []]));
  const outside = namespaces.filter(({ status }) => status.mesh === '');
  for (const namespace of namespaces) {
    const { mesh } = namespace.status;
    if (mesh !== '' && members.get(mesh)?.push(namespace) === undefined) members.set(mesh, [namespace]);
  }
  if (members.size + outside.length === 0) {
    return <Placeholder title="No meshes yet">The membership service makes the first when it starts.</Placeholder>;
  }
  return (
    <>
      {[...members].map(([mesh, joined]) => {
        const pending =
          rolls.find(({ metadata }) => mesh.startsWith(`${metadata.namespace}/`))?.status.pendingReasons ?? [];
        return (
          <Card
            key={mesh}
            title={mesh}
            note={`${count(joined.length, 'member')}${isPartial ? ' that this token may see, and perhaps others' : ''}`}
            tools={pending.length > 0 && <Status look="busy">{pending.length} pending</Status>}
          >
            <div class="chips">{joined.map(({ metadata }) => linkTo(metadata.name))}</div>
            <ul class="entries">
              {pending.map(({ namespace, message }) => (
                <li key={namespace} class="line">
                  <Status look="busy">pending</Status>
                  <strong>{namespace}</strong>
                  <span class="faint">{sentence(message)}</span>
                </li>
              ))}
            </ul>
          </Card>
        );
      })}
      {outside.length > 0 && (
        <Card title="In no mesh" note={count(outside.length, 'namespace')}>
          <ul class="entries">
            {outside.map(({ metadata: { name }, status: { claims } }) => (
              <li key={name} class="line">
                <Status look="poor">no traffic</Status>
                <strong>{linkTo(name)}</strong>
                <span class="faint">
                  {claims[0] ? sentence(claims[0].message) : <code>muster mesh join {name}</code>}
                </span>
              </li>
            ))}
          </ul>
        </Card>
      )}
    </>
  );
}

const linkTo = (namespace: string): VNode => (
  <a key={namespace} href={hrefOf(['workloads'], { namespace })}>
    {namespace}
  </a>
);
