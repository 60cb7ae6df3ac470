import { MINUTE } from '@muster/contracts/core';
import type { Scope } from '@muster/platform/runtime';
import type { Note } from './history.ts';
import type { Operator } from './operator.ts';
import { until, waitAtMost } from './until.ts';

/** Says where it departs from the truth. */
export type View = () => readonly string[] | Promise<readonly string[]>;

type Setting = Readonly<{ scope: Scope; note: Note; operator: Operator }>;

/** Waits until the main view equals the truth, and then the others. False if one does not come to. */
export async function settle(setting: Setting, main: View, others: Readonly<Record<string, View>>): Promise<boolean> {
  const healedAt = Date.now();
  await until('the manifests to be applied again', setting, () => setting.operator.setUp());
  async function agrees(ask: View, view?: string): Promise<boolean> {
    let differences: readonly string[] = [];
    await waitAtMost(MINUTE, setting, async () => (differences = await ask()).length === 0);
    setting.note({ ...(view === undefined ? { type: 'settled' } : { type: 'compared', view }), healedAt, differences });
    return differences.length === 0;
  }
  if (!(await agrees(main))) return false;
  return (await Promise.all(Object.entries(others).map(([view, ask]) => agrees(ask, view)))).every(Boolean);
}
