import { addSettings, clean, examples, type Flags } from '@muster/platform/command';
import { readSettings } from '@muster/platform/runtime';
import type { Command } from 'commander';
import { storeSettings } from '../backup/store.ts';
import { addGatewayFlags, connect, type ClientFlags } from '../connect.ts';
import { examineBus } from '../doctor/bus.ts';
import { examineCertificates } from '../doctor/certificates.ts';
import type { Finding } from '../doctor/finding.ts';
import { examineGateway } from '../doctor/gateway.ts';
import { outputFlag } from '../flags.ts';
import { print, printData } from '../output/print.ts';
import { field, TextTable } from '../output/table.ts';

const COLUMNS = [
  field('CHECK', 'check'),
  field('STATUS', 'status', { coloured: true }),
  field('FINDING', 'message', { prose: true }),
];

export function define(command: Command): void {
  command
    .description(
      'Check NATS, its version and sync setting, the store, each service, the credentials, certificates, the token and which ' +
        'hosts are watched, and say how to cure what is wrong. It changes nothing, and exits with 1 if a check is failing.',
    )
    .addOption(outputFlag(['json', 'yaml']))
    .action(doctor);
  examples(addGatewayFlags(addSettings(command, storeSettings)), {
    'Of "muster dev"': 'muster doctor',
    'With credentials': 'muster doctor --credentials /etc/muster/admin/credentials.json',
    'For a script': 'muster doctor -o json',
  });
}

function cureLines(findings: readonly Finding[]): string[] {
  const lines = [...new Set(findings.map(({ cure }) => cure))].filter(Boolean).map((cure) => {
    const checks = findings.filter((finding) => finding.cure === cure).map(({ check }) => check);
    return clean(`  ${checks.join(', ')}: ${cure}`);
  });
  return lines.length === 0 ? ['All is well.'] : ['What to do:', ...lines];
}

async function doctor(flags: Flags & ClientFlags & { output?: string }): Promise<void> {
  const { natsUrl, credentials } = readSettings(storeSettings, flags);
  const withoutToken = { ...flags, token: '' };
  const [client, stranger] = [connect(flags), connect(withoutToken)];
  const examinations = [
    examineBus(natsUrl, credentials),
    examineGateway(client, stranger),
    examineCertificates(natsUrl, client.url),
  ];
  const items = (await Promise.all(examinations)).flat();
  if (items.some(({ status }) => status === 'failing')) process.exitCode = 1;
  if (flags.output !== undefined) return printData(flags.output, { items });
  print([...new TextTable(COLUMNS, { wide: true }).render(items), '', ...cureLines(items)]);
}
