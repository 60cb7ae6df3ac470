import { DAY, formatTime, SECOND } from '@muster/contracts/core';
import { formatShare } from '@muster/domain/history';
import type { AvailabilityReport } from '@muster/sdk/client/types';
import type { VNode } from 'preact';
import { withQuery } from '../data/api.ts';
import { now } from '../data/clock.ts';
import { useReading } from '../data/reading.ts';
import type { List } from '../data/shapes.ts';
import { Awaited, Card, Facts } from '../parts/page.tsx';
import { Legend, Status, type Share } from '../parts/status.tsx';
import { figure, roughly } from '../words.ts';

const DAYS = 30;
const DATES = new Intl.DateTimeFormat(undefined, { month: 'short', day: 'numeric' });

const length = (seconds: number): string => (seconds > 0 && seconds < 1 ? 'under 1s' : roughly(seconds * SECOND));

const sharesIn = ({
  upSeconds = 0,
  downSeconds = 0,
  unknownSeconds = 0,
}: Partial<AvailabilityReport> = {}): Share[] => [
  { look: 'bad', name: 'down', size: downSeconds },
  { look: 'unsure', name: 'unknown', size: unknownSeconds },
  { look: 'good', name: 'up', size: upSeconds },
];

/** What `muster availability` says, with a bar for each day. */
export function Availability({ namespace, name }: Readonly<{ namespace: string; name: string }>): VNode {
  const start = new Date(now()).setHours(0, 0, 0, 0) - (DAYS - 1) * DAY;
  const query = { namespace, service: name };
  const whole = useReading<List<AvailabilityReport>>(withQuery('v1/availability', { ...query, since: `${DAYS}d` }));
  const daily = useReading<List<AvailabilityReport>>(
    withQuery('v1/availability', { ...query, since: formatTime(start), step: '1d' }),
  );
  const byDay = new Map(daily.value?.items.map((each) => [Math.floor((Date.parse(each.from) - start) / DAY), each]));
  const [report] = whole.value?.items ?? [];
  return (
    <Card title="Availability" note={`the last ${DAYS} days`}>
      {!whole.value ? (
        <Awaited reading={whole} />
      ) : !report ? (
        <p class="faint">Its record begins when it is first up while the service incidents runs.</p>
      ) : (
        <>
          <div class="chart">
            {Array.from({ length: DAYS }, (_, day) => (
              <Day key={day} date={DATES.format(start + (day + 0.5) * DAY)} report={byDay.get(day)} />
            ))}
          </div>
          <div class="axis faint">
            <span>{DATES.format(start + DAY / 2)}</span>
            <span>today</span>
          </div>
          <Legend shares={sharesIn(report)} format={length} />
          <Figures {...report} />
        </>
      )}
    </Card>
  );
}

function Day({ date, report }: { readonly date: string; readonly report: AvailabilityReport | undefined }): VNode {
  const shares = sharesIn(report).filter(({ size }) => size > 0);
  const label = `${date}: ${shares.map(({ size, name }) => `${length(size)} ${name}`).join(', ') || 'no record'}`;
  return (
    <span class="bar" role="img" aria-label={label} title={label}>
      {shares.map(({ look, name, size }) => (
        <span key={name} class={look} style={{ flexGrow: size * SECOND }} />
      ))}
    </span>
  );
}

function Figures({
  availability,
  outages,
  meanRecoverySeconds,
  objective,
  budgetLeftSeconds: left,
}: AvailabilityReport): VNode {
  return (
    <Facts
      facts={{
        Available: availability === undefined ? 'not known' : formatShare(availability),
        Outages: figure(outages),
        Recovery: meanRecoverySeconds !== undefined && `${length(meanRecoverySeconds)} on average`,
        Objective: objective === undefined ? 'none in a ServicePolicy' : formatShare(objective),
        Budget: left !== undefined && (
          <Status look={left < 0 ? 'bad' : 'good'}>
            {left < 0 ? `overspent by ${length(-left)}` : `${length(left)} left`}
          </Status>
        ),
      }}
    />
  );
}
