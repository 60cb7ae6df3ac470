import { PEER_PORT } from '@muster/domain/peers';
import { checkNatsUrl, DEFAULT_NATS_URL } from '@muster/platform/nats';
import { endpointSettings, ipAddress, logSettings, port, setting, text, toggle } from '@muster/platform/runtime';

export const AGENT_PORT = 7410;

/** Enough to know who the agent is, and where its bus and its data are. */
const identitySettings = {
  config: setting(text('path'), "the agent's file, or a folder of them"),
  natsUrl: setting(
    { placeholder: 'url', isList: true, parse: checkNatsUrl },
    `the NATS servers, with commas between; without it nats.url in the file, or ${DEFAULT_NATS_URL}`,
  ),
  dataDir: setting(
    text('folder'),
    'where results and the journal of actions are kept; without it, under $XDG_STATE_HOME/muster',
  ),
};

export const leaveSettings = {
  ...identitySettings,
  consulApi: setting(port, 'in place of --config, for an agent that was started with only this'),
};

export const agentSettings = {
  ...identitySettings,
  advertise: setting(
    ipAddress,
    'where other agents reach this host; without it, the address that it reaches NATS from',
  ),
  peerPort: setting(port, `the port for other agents' pings (default: ${PEER_PORT}, or a free one if that is taken)`),
  leaseOnly: setting(toggle, 'neither watch other hosts nor be watched', 'false'),
  consulApi: setting(port, "serve Consul's HTTP API on this port of loopback, for applications to register with"),
  ...endpointSettings(AGENT_PORT),
  ...logSettings,
};
