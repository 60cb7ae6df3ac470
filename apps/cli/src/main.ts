#!/usr/bin/env node
import { commands } from './commands.ts';
import { runProgram } from './program.ts';

await runProgram(commands, {
  'Run everything on this machine, with a small fleet to look at': 'muster dev --demo',
  'Follow the health of every workload': 'muster watch',
  'Declare workloads and groups': 'muster apply -f fleet.yaml',
});
