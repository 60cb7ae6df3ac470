export {
  conditionsOf,
  isGenerated,
  evaluateNamespace,
  MEMBER_OF,
  type NamespaceFacts,
  type Placement,
} from './placement.ts';
export { changedNames, isSystemNamespace, namesOn, wants } from './wanted.ts';
