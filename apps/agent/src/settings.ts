import { checkNatsUrl, DEFAULT_NATS_URL } from '@muster/platform/nats';
import { endpointSettings, logSettings, setting, text } from '@muster/platform/runtime';

export const AGENT_PORT = 7410;

/** Enough to know who the agent is, and where its bus and its data are. */
export const leaveSettings = {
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

export const agentSettings = {
  ...leaveSettings,
  ...endpointSettings(AGENT_PORT),
  ...logSettings,
};
