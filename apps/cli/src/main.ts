#!/usr/bin/env node
import { runProgram } from '@muster/platform/command';
import { commands } from './commands.ts';

await runProgram(commands, {
  'Run everything on this machine, with a small fleet to look at': 'muster dev --demo',
  'Follow the health of every workload': 'muster watch',
  'Declare workloads and groups': 'muster apply -f fleet.yaml',
});
