export { lockDirectory, type Unlock } from './directory-lock.ts';
export { hostCommandOptions, whyNotStarted } from './host-command.ts';
export { killGroup, killTree } from './process-tree.ts';
export { describeExit, spawnTethered, type Exit, type TetheredProcess, type TetherOptions } from './tethered.ts';
