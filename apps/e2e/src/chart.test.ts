import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { expect, it } from 'vitest';
import { parse } from 'yaml';
import { CHART, printed } from './support/chart.ts';

it.each([
  ['rbac.yaml', 'rbac'],
  ['crds.yaml', 'crds'],
  ['admission.yaml', 'admission --service muster-system/muster-kube-bridge'],
])('generated/%s is what the command prints; vitest --update writes it anew', async (file, line) => {
  await expect(await printed(line)).toMatchFileSnapshot(resolve(CHART, 'generated', file));
});

it("has the package's version", () => {
  const { version } = JSON.parse(readFileSync('package.json', 'utf8'));
  expect(parse(readFileSync(`${CHART}/Chart.yaml`, 'utf8'))).toMatchObject({ version, appVersion: version });
});
