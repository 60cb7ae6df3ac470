export { nodeNameOf, nodeOfAgent, nodeOfInstance, type NodeFacts } from './nodes.ts';
export { metaOf } from './services.ts';
