export { nodeNameOf, nodeOfAgent, nodeOfInstance, type NodeFacts } from './nodes.ts';
