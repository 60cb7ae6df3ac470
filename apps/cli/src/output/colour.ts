import { styleText } from 'node:util';

export type Colour = 'bold' | 'dim' | 'red' | 'green' | 'yellow' | 'blue' | 'magenta' | 'cyan';

/** Gives the text a colour, if standard output is a terminal that wants one. */
export function paint(colour: Colour | undefined, text: string): string {
  const { NO_COLOR = '', TERM } = process.env;
  const wanted = process.stdout.isTTY && NO_COLOR === '' && TERM !== 'dumb';
  return wanted && colour !== undefined && text !== '' ? styleText(colour, text, { validateStream: false }) : text;
}

const STATE_COLOURS = new Map<string, Colour>([
  ['healthy', 'green'],
  ['passing', 'green'],
  ['True', 'green'],
  ['recovered', 'green'],
  ['replaced', 'green'],
  ['ok', 'green'],
  ['up', 'green'],
  ['down', 'red'],
  ['resolved', 'green'],
  ['recovering', 'cyan'],
  ['silenced', 'yellow'],
  ['open', 'red'],
  ['retrying', 'yellow'],
  ['refused', 'red'],
  ['disabled', 'red'],
  ['degraded', 'yellow'],
  ['warning', 'yellow'],
  ['starting', 'cyan'],
  ['pending', 'cyan'],
  ['active', 'cyan'],
  ['unready', 'red'],
  ['dead', 'red'],
  ['unhealthy', 'red'],
  ['failing', 'red'],
  ['failed', 'red'],
  ['timed-out', 'red'],
  ['False', 'red'],
  ['unknown', 'magenta'],
  ['Unknown', 'magenta'],
  ['maintenance', 'blue'],
  ['removed', 'dim'],
]);

/** For a workload's state, the status of a check or a condition, or how a repair stands. */
export const colourOf = (state: string): Colour | undefined => STATE_COLOURS.get(state);
