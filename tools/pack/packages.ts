import { commandWithNode, under, type Contents } from './runtime.ts';

export const UNITS = 'usr/lib/systemd/system';

/** What a .deb and an .rpm are both made from. Its unit has its name, and its programs are in /opt under that. */
export interface SystemPackage {
  readonly name: string;
  readonly summary: string;
  readonly user: string;
  readonly contents: Contents;
}

/** They have users of their own, so that no check of an agent's can read a server's secrets. */
export const systemPackages = (natsServer: string): SystemPackage[] => [
  {
    name: 'muster-agent',
    summary: "Muster's agent, which checks the workloads of a host",
    user: 'muster',
    contents: {
      ...under('opt/muster-agent', commandWithNode()),
      [`${UNITS}/muster-agent.service`]: 'deploy/agent/muster-agent.service',
      [`${UNITS}/muster-agent.service.d/sandbox.conf`]: 'deploy/agent/sandbox.conf',
      'etc/muster/agent.yaml': 'deploy/agent/agent.yaml',
    },
  },
  {
    name: 'muster-server',
    summary: "Muster's control plane, with a NATS server",
    user: 'muster-server',
    contents: {
      ...under('opt/muster-server', {
        ...commandWithNode(),
        'bin/nats-server': natsServer,
        'NATS-NOTICE': 'deploy/server/NATS-NOTICE',
      }),
      ...Object.fromEntries(
        ['muster-server.service', 'muster-nats.service'].flatMap((unit) => [
          [`${UNITS}/${unit}`, `deploy/server/${unit}`],
          [`${UNITS}/${unit}.d/sandbox.conf`, 'deploy/server/sandbox.conf'],
        ]),
      ),
      'etc/muster/server.env': 'deploy/server/server.env',
    },
  },
];

/** An upgrade keeps these as the admin has left them. */
export const settingsOf = ({ contents }: SystemPackage): string[] =>
  Object.keys(contents).flatMap((place) => (place.startsWith('etc/') ? `/${place}` : []));

const withSystemd = (...commands: string[]): string =>
  `if [ -d /run/systemd/system ]; then\n${commands.map((command) => `  systemctl ${command} || true\n`).join('')}fi\n`;

/** After an install or an upgrade. It starts nothing that was not running, since nothing runs before it is set up. */
export const afterInstall = ({ name, user }: SystemPackage): string => `\
getent passwd ${user} >/dev/null ||
  useradd --system --user-group --no-create-home --home-dir /nonexistent --shell /usr/sbin/nologin ${user}
update-alternatives --install /usr/bin/muster muster /opt/${name}/bin/muster 50
${withSystemd('daemon-reload', `try-restart ${name}.service`)}`;

/** Before a removal. The data, the secrets and their user stay. */
export function beforeRemoval({ name, contents }: SystemPackage): string {
  const units = Object.keys(contents).flatMap((place) => /[^/]+\.service$/.exec(place) ?? []);
  return `${withSystemd(`disable --now ${units.join(' ')}`)}update-alternatives --remove muster /opt/${name}/bin/muster\n`;
}
