export { lockDirectory, type Unlock } from './directory-lock.ts';
export { describeExit, spawnTethered, type Exit, type TetheredProcess } from './tethered.ts';
