import { expect, it } from 'vitest';
import { outline } from '../output/outline.ts';
import { stepLines } from './repairs.ts';

const steps = [{ agent: { action: 'restart' } }, { ownerCondition: {} }];

it("shows each step of a repair, with output that cannot steer the reader's terminal", () => {
  const record = {
    state: 'failed',
    started: '2026-01-05T10:00:00.000Z',
    ended: '2026-01-05T10:00:00.250Z',
    agent: 'vm-1',
    tries: 2,
    message: 'the command exited with code 1',
    output: 'one\r\n\x1b[2Jtwo\n',
  };
  expect(stepLines({ spec: { steps }, status: { steps: [record] } }, 0)).toEqual([
    '1. action restart: failed',
    '   started 2026-01-05T10:00:00.000Z, took 250ms, agent vm-1, 2 tries',
    '   the command exited with code 1',
    '   | one',
    '   | \\u001b[2Jtwo',
    '2. owner condition: not begun',
  ]);
});

it("leaves no step out of a policy's outline", () => {
  expect(outline({ steps }, 0)).toEqual(['steps:', '  - agent:', '      action:  restart', '  - ownerCondition:  {}']);
});
