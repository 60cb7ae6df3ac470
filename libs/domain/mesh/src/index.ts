export { conditionsOf, isGenerated, judgeNamespace, MEMBER_OF, type Placement } from './placement.ts';
export { listMembers, pendingOf } from './roll-lists.ts';
export { MeshView } from './view.ts';
export { changedNames, isSystemNamespace, namesOn, wants } from './wanted.ts';
