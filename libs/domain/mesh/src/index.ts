export * from './placement.ts';
export { changedBetween, isSystemNamespace, namesOn, selectionsOf, traitsOfNamespace, wants } from './wanted.ts';
