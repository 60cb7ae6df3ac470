export { AgentLimiter, excessOf } from './agent-limits.ts';
export { AgentQueue } from './agent-queue.ts';
export { agentKeyOf, Attachments } from './attachments.ts';
