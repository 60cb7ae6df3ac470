export { AgentLimiter, excessOf, fewAtATime } from './agent-limits.ts';
export { AgentQueue } from './agent-queue.ts';
export { agentKeyOf, Attachments } from './attachments.ts';
