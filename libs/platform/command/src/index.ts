export { offer, offeredFor } from './offers.ts';
export { addCommands, addSettings, examples, type Flags, type LazyCommand } from './options.ts';
export { createProgram, LEADING_FLAGS, runProgram, type Commands } from './program.ts';
export { defineServiceCommand, serveOnly } from './service-command.ts';
export { clean, cleanLines } from './text.ts';
