import { setFlagsFromString } from 'node:v8';
import { addSettings, cleanLines, examples, type Flags } from '@muster/platform/command';
import type { Command } from 'commander';

const LETTERS = { config: 'c' };

const print = (text: string): void => void process.stdout.write(`${cleanLines(text)}\n`);

export async function define(command: Command): Promise<void> {
  // Loading the code would grow V8's young generation by about 10 MB, which an agent has no use for afterwards.
  setFlagsFromString('--semi-space-growth-factor=1');
  // An agent mostly waits, so V8's compilers would cost it another 7 MB and save it no time.
  setFlagsFromString('--no-turbofan --no-maglev --no-sparkplug');
  const { agentSettings, leaveFleet, leaveSettings, runAgent, validateAgent } = await import('@muster/apps/agent');
  const version = command.parent?.version() ?? '';
  addSettings(command, agentSettings, LETTERS)
    .description("Run the checks of this host's workloads and report their health. SIGHUP reloads the file.")
    .option('--validate', 'check the file, list its workloads and exit')
    .action(async (flags: Flags) => (flags.validate ? print(await validateAgent(flags)) : runAgent(flags, version)));
  examples(command, {
    'Run the agent': 'muster agent --config /etc/muster/agent.yaml',
    'Check a folder of files before a reload': 'muster agent --config /etc/muster/agent.d --validate',
    "Join a group with Istio's variables alone": 'ISTIO_META_AUTO_REGISTER_GROUP=web muster agent',
  });

  const leave = addSettings(command.command('leave'), leaveSettings, LETTERS)
    .summary("remove this host's workloads at once, and stop its agent")
    .description('Leave the fleet: the workloads that the agent registered are removed at once, and the agent exits.')
    .action(async () => print(await leaveFleet(leave.optsWithGlobals<Flags>())));
  examples(leave, { 'Before the host is shut down for good': 'muster agent leave --config /etc/muster/agent.yaml' });
}
