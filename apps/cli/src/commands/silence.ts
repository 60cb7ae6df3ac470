import { kinds } from '@muster/contracts';
import { examples } from '@muster/platform/command';
import type { Command } from 'commander';
import { addGatewayFlags, addWriterFlags } from '../connect.ts';
import { addStartFlags, start, type StartFlags } from '../timed-selection.ts';

export function define(command: Command): void {
  addStartFlags(command)
    .description(
      'Stop the pages of the workloads that meet all you give, and leave their traffic and repairs alone. Give it again to move its end; "muster delete silence NAME" ends it.',
    )
    .action(async (words: string[], flags: StartFlags) => {
      await start(kinds.Silence, words, flags);
    });
  examples(addGatewayFlags(addWriterFlags(command)), {
    'A service, for two hours': 'muster silence --service web --for 2h --reason "load test"',
    'By labels': 'muster silence -l rack=r7 --until 18:30',
  });
}
