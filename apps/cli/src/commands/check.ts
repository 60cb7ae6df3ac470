import { parseDuration } from '@muster/contracts/core';
import { CHECK_ROLES } from '@muster/domain/model';
import { clean, examples } from '@muster/platform/command';
import { oneOf } from '@muster/platform/runtime/settings';
import type { CheckUpdate } from '@muster/sdk/client';
import type { Command } from 'commander';
import {
  addGatewayFlags,
  addNamespaceFlag,
  addWriterFlags,
  connect,
  writeOptionsOf,
  type ClientFlags,
} from '../connect.ts';
import { checkedFlag, outputFlag } from '../flags.ts';
import { workloadNamed } from '../listings/targets.ts';
import { print, printData, tell } from '../output/print.ts';
import { field, TextTable } from '../output/table.ts';

const RESULT_COLUMNS = [
  field('CHECK', 'name'),
  field('STATUS', 'status', { coloured: true }),
  field('MESSAGE', 'message', { prose: true }),
];

export function define(command: Command): void {
  command.description("Run a workload's checks now, or set the result of a check yourself.").helpCommand(false);
  defineRun(command.command('run'));
  defineSet(command.command('pass'), 'passing', '--ttl 25h');
  defineSet(command.command('warn'), 'warning', '--message "91% full"');
  defineSet(command.command('fail'), 'failing', '--message "exit code 3"');
  defineRemove(command.command('remove'));
  examples(command, {
    'Run all checks of a workload': 'muster check run web-1',
    'Take a workload out of traffic': 'muster check fail web-1 deploy --role readiness --message "rolling out v2"',
    'And put it back': 'muster check remove web-1 deploy',
  });
}

const addWorkload = (command: Command): Command =>
  addNamespaceFlag(command).argument('<workload>', 'NAME, or NAMESPACE/NAME');

function defineRun(command: Command): void {
  addWorkload(command)
    .summary('have the agent run checks now')
    .description("Have a workload's agent run its checks now. Exits with 1 if one fails.")
    .argument('[check]', 'only this check')
    .addOption(outputFlag(['json', 'yaml']))
    .action(async (word: string, check: string | undefined, flags: ClientFlags & { output?: string }) => {
      const items = await connect(flags).runChecks(workloadNamed(word, flags), check);
      if (flags.output !== undefined) await printData(flags.output, { items });
      else if (items.length === 0) tell(`${word} has no checks to run.`);
      else print(new TextTable(RESULT_COLUMNS, { wide: true }).render(items));
      if (items.some(({ status }) => status === 'failing')) process.exitCode = 1;
    });
  examples(addGatewayFlags(command), {
    'All checks': 'muster check run web-1',
    'Go on only if one passes': 'muster check run web-1 ready && ./next-step',
  });
}

function defineSet(command: Command, status: CheckUpdate['status'], exampleFlag: string): void {
  const role = oneOf('role', CHECK_ROLES);
  addWorkload(command)
    .summary(`set a check to ${status}`)
    .description(
      `Set a ttl check to ${status}. With any other name that the agent does not run, add a check of your own.`,
    )
    .argument('<check>', "the check's name")
    .option('-m, --message <text>', 'what people should know')
    .addOption(
      checkedFlag(
        '--role <role>',
        'needed to add a check: advisory (a failure only degrades), readiness, liveness or startup',
        (given) => role.parse(given),
      ),
    )
    .addOption(checkedFlag('--ttl <duration>', 'your own check fails unless it is set again this soon', parseDuration))
    .action(async (word: string, check: string, flags: ClientFlags & Omit<CheckUpdate, 'status'>) => {
      const workload = workloadNamed(word, flags);
      const update = {
        status,
        message: flags.message,
        role: flags.role,
        ttl: flags.ttl,
      };
      await connect(flags).setCheck(workload, check, update, writeOptionsOf(flags));
      print(clean(`check ${check} of workload/${workload.name} is ${status}`));
    });
  examples(addGatewayFlags(addWriterFlags(command)), {
    'Report for a ttl check': `muster check ${command.name()} web-1 heartbeat`,
    'Add a check of your own': `muster check ${command.name()} db-1 backup --role advisory ${exampleFlag} --manager cron`,
  });
}

function defineRemove(command: Command): void {
  addWorkload(command)
    .summary('remove a check that you added')
    .description('Remove a check that you added with pass, warn or fail.')
    .argument('<check>', "the check's name")
    .action(async (word: string, check: string, flags: ClientFlags) => {
      const workload = workloadNamed(word, flags);
      await connect(flags).removeCheck(workload, check, writeOptionsOf(flags));
      print(clean(`check ${check} of workload/${workload.name} removed`));
    });
  examples(addGatewayFlags(addWriterFlags(command)), {
    'Your own': 'muster check remove db-1 backup --manager cron',
    "Another writer's": 'muster check remove db-1 backup --take-over',
  });
}
