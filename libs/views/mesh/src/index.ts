export { listMembers, pendingOf } from './roll-lists.ts';
export { MeshView } from './view.ts';
