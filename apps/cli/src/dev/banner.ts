import { USUAL_PORTS } from '@muster/contracts/core';
import { clean } from '@muster/platform/command';
import { paint } from '../output/colour.ts';
import type { DataDir, Endpoints } from './data-dir.ts';
import type { Demo } from './demo.ts';
import { LOOPBACK } from './settings.ts';

interface Facts {
  /** How to run the command in another terminal. */
  readonly muster: string;
  readonly endpoints: Endpoints;
  /** Why a service is not running, by its name. */
  readonly absent: Readonly<Record<string, string>>;
  readonly domain: string;
  readonly dataDir: DataDir;
  readonly demo: Demo | undefined;
}

type Row = readonly [string, string];

/** What a newcomer sees first: where things are, and what to type next. */
export function banner(facts: Facts): string {
  const { endpoints, dataDir, demo } = facts;
  const data: Row = ['data', clean(dataDir.path) + (dataDir.isTemporary ? ' (removed at the end)' : '')];
  const page: Row = ['console', `${endpoints.gateway ?? ''}/`];
  const absent = Object.entries(facts.absent).map(([name, why]): Row => [name, `not running: ${clean(why)}`]);
  const paragraphs = [
    [
      `${paint('bold', 'Muster is ready.')} Ctrl-C stops it.`,
      ...columns([page, ...Object.entries(endpoints), ...absent, data]),
    ],
    ...(demo
      ? [
          [
            'The demo has four HTTP servers, two agents, and a policy that restarts a dead server:',
            ...columns(demo.cast),
          ],
        ]
      : []),
    [
      'Try these in another terminal:',
      ...exportsFor(endpoints).map((line) => `  ${line}`),
      ...columns(suggestions(facts).map(([command, what]) => [command, paint('dim', `# ${what}`)])),
    ],
    ...(demo ? [['Health events, repairs and incidents, as they happen:']] : []),
  ];
  return paragraphs.map((lines) => `\n${lines.join('\n')}\n`).join('');
}

function suggestions({ muster, endpoints, domain, demo }: Facts): Row[] {
  const get: Row = [`${muster} get workloads`, 'what exists, and its health'];
  if (!demo) {
    return [
      get,
      [`${muster} watch`, 'each change as it happens'],
      [`${muster} agent --help`, 'how to report for a host'],
    ];
  }
  const { router, dns = '' } = endpoints;
  const routed: Row[] = router
    ? [[`curl ${router} -H Host:web.default.${domain}`, 'a healthy web server answers']]
    : [];
  return [
    get,
    [`${muster} describe workload web-2`, 'its checks and conditions'],
    [`${muster} history web-2`, 'its changes so far'],
    [`${muster} get repairs`, 'what was restarted, and how that went'],
    [`${muster} get incidents`, 'one for each crash of api, which takes jobs down with it'],
    [`curl ${endpoints.gateway ?? ''}/v1/health`, 'the fleet as JSON'],
    ...routed,
    [`dig @${dns.replace(':', ' -p ')} web.service.${domain} SRV`, 'the healthy web servers, by DNS'],
    [`kill ${demo.pidOf('web-1')}`, "end web-1's server: it turns dead, and is restarted"],
    [`kill ${demo.pidOf('vm-2')}`, 'end the agent vm-2: web-2 turns unknown'],
  ];
}

/** Commands find the usual ports by themselves. */
function exportsFor({ gateway = '', nats = '' }: Endpoints): string[] {
  const variables = [
    ...(gateway === `http://${LOOPBACK}:${USUAL_PORTS.gateway}` ? [] : [`MUSTER_URL=${gateway}`]),
    ...(nats === `nats://${LOOPBACK}:${USUAL_PORTS.nats}` ? [] : [`MUSTER_NATS_URL=${nats}`]),
  ];
  return variables.length === 0 ? [] : [`export ${variables.join(' ')}`];
}

function columns(rows: readonly Row[]): string[] {
  const width = Math.max(...rows.map(([left]) => left.length));
  return rows.map(([left, right]) => `  ${left.padEnd(width)}  ${right}`);
}
