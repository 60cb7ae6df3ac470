import type { Commands } from '@muster/platform/command';

/** In the order of `muster --help`. Each file under commands/ exports `define`. */
export const commands: Commands = {
  dev: { group: 'Run:', summary: 'run everything on this machine', load: () => import('./commands/dev.ts') },
  serve: { group: 'Run:', summary: 'run one service', load: () => import('./commands/serve.ts') },
  agent: {
    group: 'Run:',
    summary: "check this host's workloads and report",
    load: () => import('./commands/agent.ts'),
  },
  kubernetes: {
    group: 'Run:',
    summary: 'print the CRDs and rights for the Kubernetes bridge',
    load: () => import('./commands/kubernetes.ts'),
  },
  xds: { group: 'Run:', summary: 'print the bootstrap file of an xDS client', load: () => import('./commands/xds.ts') },
  init: {
    group: 'Run:',
    summary: 'write credentials and the configuration of NATS',
    load: () => import('./commands/init.ts'),
  },
  token: { group: 'Run:', summary: 'create, list and revoke tokens', load: () => import('./commands/token.ts') },
  doctor: {
    group: 'Run:',
    summary: 'check the bus, the services and the credentials',
    load: () => import('./commands/doctor.ts'),
  },
  backup: { group: 'Run:', summary: 'write all stored data to a file', load: () => import('./commands/backup.ts') },
  restore: { group: 'Run:', summary: 'fill the store from a backup', load: () => import('./commands/restore.ts') },
  trim: { group: 'Run:', summary: 'free space in the store', load: () => import('./commands/trim.ts') },
  apply: {
    group: 'Manage resources:',
    summary: 'create or update resources from manifests',
    load: () => import('./commands/apply.ts'),
  },
  diff: {
    group: 'Manage resources:',
    summary: 'show what apply would change',
    load: () => import('./commands/diff.ts'),
  },
  convert: {
    group: 'Manage resources:',
    summary: "check manifests, and print them in Muster's own form",
    load: () => import('./commands/convert.ts'),
  },
  plan: {
    group: 'Manage resources:',
    summary: 'show what remediation policies would repair',
    load: () => import('./commands/plan.ts'),
  },
  get: {
    group: 'Manage resources:',
    summary: 'list resources, health or services',
    load: () => import('./commands/get.ts'),
  },
  describe: {
    group: 'Manage resources:',
    summary: 'show resources in full',
    load: () => import('./commands/describe.ts'),
  },
  delete: { group: 'Manage resources:', summary: 'delete resources', load: () => import('./commands/delete.ts') },
  mesh: {
    group: 'Manage resources:',
    summary: 'join a namespace to a mesh, or take it out',
    load: () => import('./commands/mesh.ts'),
  },
  watch: {
    group: 'Follow and steer health:',
    summary: 'print the state of workloads, then every change',
    load: () => import('./commands/watch.ts'),
  },
  wait: {
    group: 'Follow and steer health:',
    summary: 'wait until workloads have a state',
    load: () => import('./commands/wait.ts'),
  },
  subscription: {
    group: 'Follow and steer health:',
    summary: 'make, list or delete durable subscriptions',
    load: () => import('./commands/subscription.ts'),
  },
  explain: {
    group: 'Follow and steer health:',
    summary: 'say why a workload gets no traffic or no repair',
    load: () => import('./commands/explain.ts'),
  },
  check: {
    group: 'Follow and steer health:',
    summary: 'run checks now, or set a result',
    load: () => import('./commands/check.ts'),
  },
  maintenance: {
    group: 'Follow and steer health:',
    summary: 'take workloads out of traffic for a time',
    load: () => import('./commands/maintenance.ts'),
  },
  weight: {
    group: 'Follow and steer health:',
    summary: "replace a workload's share of traffic",
    load: () => import('./commands/weight.ts'),
  },
  silence: {
    group: 'Follow and steer health:',
    summary: 'stop pages for a time',
    load: () => import('./commands/silence.ts'),
  },
  webhook: {
    group: 'Follow and steer health:',
    summary: 'see and resend the events that a Webhook has refused',
    load: () => import('./commands/webhook.ts'),
  },
  repairs: {
    group: 'Follow and steer health:',
    summary: 'pause, resume, retry or release repairs, or see how they stand',
    load: () => import('./commands/repairs.ts'),
  },
  history: {
    group: 'Look back:',
    summary: 'show what happened to a namespace, a service or a workload',
    load: () => import('./commands/history.ts'),
  },
  availability: {
    group: 'Look back:',
    summary: 'show for how much of the time services were up',
    load: () => import('./commands/availability.ts'),
  },
  audit: { group: 'Look back:', summary: 'show who changed what', load: () => import('./commands/audit.ts') },
  completion: {
    group: 'Help:',
    summary: 'print a completion script for bash, zsh or fish',
    load: async () => {
      const { define } = await import('./commands/completion.ts');
      return { define: (command) => define(command, commands) };
    },
  },
};
