import { SIDES } from './benchmark.ts';

type Side = (typeof SIDES)[number];

const LOOKS: Record<Side, { label: string; colour: string }> = {
  muster: { label: 'Muster', colour: '#1f6feb' },
  consul: { label: 'Consul', colour: '#c2497d' },
  floor: { label: 'Bare JetStream', colour: '#9aa4b1' },
  kubernetes: { label: 'Kubernetes', colour: '#2f9e6e' },
  blackbox: { label: 'Blackbox exporter', colour: '#e6522c' },
};
const COLUMNS = 2;
const PANEL = { width: 420, height: 104, margin: 16, label: 104, longestBar: 230, row: 22 };

/** An SVG with a panel for each key, and a bar for each side. Every panel has its own scale, from zero. */
export function drawChart(medians: Record<string, Partial<Record<Side, number | null>>>): string {
  const panels = Object.entries(medians).map(([key, figures], index) => {
    const [x, y] = [(index % COLUMNS) * PANEL.width, Math.floor(index / COLUMNS) * PANEL.height];
    return `<g transform="translate(${x + PANEL.margin} ${y + PANEL.margin})">\n${drawPanel(key, figures)}\n</g>`;
  });
  const [width, height] = [COLUMNS * PANEL.width, Math.ceil(panels.length / COLUMNS) * PANEL.height + PANEL.margin];
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" font-family="sans-serif" font-size="13">`,
    '<rect width="100%" height="100%" fill="#fff"/>',
    ...panels,
    '</svg>\n',
  ].join('\n');
}

function drawPanel(key: string, figures: Partial<Record<Side, number | null>>): string {
  const bars = SIDES.flatMap((side) => (typeof figures[side] === 'number' ? [{ side, value: figures[side] }] : []));
  const largest = Math.max(...bars.map(({ value }) => value));
  const rows = bars.map(({ side, value }, row) => {
    const [top, length] = [20 + row * PANEL.row, Math.max(1, Math.round((PANEL.longestBar * value) / (largest || 1)))];
    return [
      `<text y="${top + 12}">${LOOKS[side].label}</text>`,
      `<rect x="${PANEL.label}" y="${top}" width="${length}" height="16" fill="${LOOKS[side].colour}"/>`,
      `<text x="${PANEL.label + length + 6}" y="${top + 12}">${value.toLocaleString('en')}</text>`,
    ].join('');
  });
  const better = key.includes('PerSecond') ? 'more' : 'less';
  const title = `<text y="10"><tspan font-weight="bold">${key}</tspan><tspan fill="#666">, ${better} is better</tspan></text>`;
  return [title, ...rows].join('\n');
}
