export { conditionsOf, isGenerated, judgeNamespace, type Placement } from './placement.ts';
export { listMembers, pendingOf, type MemberLists } from './roll-lists.ts';
export { MeshView } from './view.ts';
export { changedNames, namesOn } from './wanted.ts';
