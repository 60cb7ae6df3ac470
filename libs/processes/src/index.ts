export { lockDirectory, type Unlock } from './directory-lock.ts';
export { describeExit, spawnTethered, type Exit, type TetheredProcess, type TetherOptions } from './tethered.ts';
