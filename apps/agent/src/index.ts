export { prepareAgent, runAgent } from './agent.ts';
export { leaveFleet } from './leave.ts';
export { agentSettings, leaveSettings } from './settings.ts';
export { validateAgent } from './validate.ts';
