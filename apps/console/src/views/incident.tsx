import type { VNode } from 'preact';
import { pathOf } from '../data/api.ts';
import { useReading } from '../data/reading.ts';
import { putSelection } from '../data/selections.ts';
import { useSession } from '../data/session.ts';
import type { Incident, Policy } from '../data/shapes.ts';
import { hrefOf } from '../location.ts';
import { Action, LengthField, ReasonField, untilIn, type Field } from '../parts/action.tsx';
import { Some, Timeline } from '../parts/lists.tsx';
import { Awaited, Card, Facts, Page, Tag, When } from '../parts/page.tsx';
import { linkToService } from '../parts/service-status.tsx';
import { Status, type Look } from '../parts/status.tsx';
import { sentence, withLocalTimes } from '../words.ts';

type Props = Readonly<{ incident: Incident }>;

const CAUSES: Partial<Record<string, string>> = {
  service: 'the service',
  host: 'the host',
  zone: 'the zone',
  'repairs-exhausted': 'the policy',
  'repairs-stopped': 'the policy',
  muster: "Muster's",
};

export const linkToIncident = ({ metadata }: Incident): string =>
  hrefOf(['incidents', metadata.namespace, metadata.name]);

export const describeCause = ({ status: { cause } }: Incident): string =>
  `${CAUSES[cause.type] ?? cause.type} ${cause.name}`;

function lookOf({ state, severity }: Incident['status']): Look {
  if (state === 'open') return severity === 'critical' ? 'bad' : 'warn';
  return state === 'recovering' ? 'busy' : 'idle';
}

function linkToCause({ type, namespace, name }: Incident['status']['cause']): string | undefined {
  if (type === 'service') return linkToService({ namespace, service: name });
  if (type.startsWith('repairs-')) return hrefOf(['policies', namespace, name]);
  return type === 'muster' ? undefined : hrefOf(['workloads'], { namespace, q: name });
}

/** A Silence is of one namespace, so none can cover a zone or a part of Muster. */
function SilenceIncident({ incident }: Props): VNode | null {
  const { api } = useSession();
  const { type, namespace, name } = incident.status.cause;
  if (namespace === '' || incident.status.state === 'resolved') return null;

  async function silence(field: Field): Promise<void> {
    const policy = type.startsWith('repairs-')
      ? await api.get<Policy>(pathOf('remediationpolicies', namespace, name), new AbortController().signal)
      : undefined;
    const by = policy ? 'policy' : type === 'host' ? 'agent' : 'service';
    const selection = policy ? { selector: policy.spec.selector ?? {} } : { [by]: name };
    await putSelection(api, 'silences', namespace, `${by}-${name}`, {
      ...selection,
      reason: field('reason'),
      until: untilIn(field),
    });
  }

  return (
    <Action label="Silence" question={`Stop pages for ${describeCause(incident)}?`} perform={silence}>
      <p>
        Its workloads page nobody for this time. Traffic and repairs go on, and a page that has gone out is still told
        of its end.
      </p>
      <ReasonField />
      <LengthField />
    </Action>
  );
}

export function IncidentCard({ incident, entries }: Props & Readonly<{ entries: number }>): VNode {
  const { metadata, status } = incident;
  const { state, severity, cause, affected, silencedBy, mergedInto } = status;
  const aside = (
    <>
      <Status look={lookOf(status)}>{state === 'open' ? severity : state}</Status>
      {silencedBy && <Tag>silenced by {silencedBy}</Tag>}
    </>
  );
  return (
    <Card
      title={metadata.name}
      href={linkToIncident(incident)}
      note={metadata.namespace}
      aside={aside}
      tools={<SilenceIncident incident={incident} />}
    >
      <p class="verdict">{sentence(status.summary)}</p>
      <Facts
        facts={{
          Cause: <a href={linkToCause(cause)}>{describeCause(incident)}</a>,
          'Down with it': affected.length > 0 && (
            <span class="chips">
              <Some items={affected} first={20}>
                {(each) => (
                  <a key={linkToService(each)} href={linkToService(each)}>
                    {each.namespace === metadata.namespace ? each.service : `${each.namespace}/${each.service}`}
                  </a>
                )}
              </Some>
            </span>
          ),
          Started: <When time={status.started} />,
          Announced: status.paged ? <When time={status.paged} /> : 'not yet',
          Resolved: status.resolved && <When time={status.resolved} />,
          'Now part of': mergedInto && <a href={hrefOf(['incidents', mergedInto])}>{mergedInto}</a>,
        }}
      />
      <Timeline
        entries={status.timeline.map(({ time, message }) => ({ time, text: withLocalTimes(message) }))}
        first={entries}
      />
    </Card>
  );
}

export function IncidentPage({ namespace, name }: Readonly<{ namespace: string; name: string }>): VNode {
  const reading = useReading<Incident>(pathOf('incidents', namespace, name));
  return (
    <Page title={`Incident ${name}`}>
      {reading.value ? <IncidentCard incident={reading.value} entries={Infinity} /> : <Awaited reading={reading} />}
    </Page>
  );
}
