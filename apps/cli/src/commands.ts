import type { LazyCommand } from './options.ts';

/** In the order of `muster --help`. Each file under commands/ exports `define`. */
export const commands: Readonly<Record<string, LazyCommand>> = {
  serve: { group: 'Run:', summary: 'run one service', load: () => import('./commands/serve.ts') },
  agent: {
    group: 'Run:',
    summary: "check this host's workloads and report",
    load: () => import('./commands/agent.ts'),
  },
};
