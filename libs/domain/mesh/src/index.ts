export * from './placement.ts';
export { changedNames, isSystemNamespace, namesOn, wants } from './wanted.ts';
