import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { basename } from 'node:path';
import { HealthEvent, RepairBrake } from '@muster/contracts';
import { formatTime, MINUTE } from '@muster/contracts/core';
import { ANYONE } from '@muster/domain/model';
import type { Scope } from '@muster/platform/runtime';
import { chromiumOptions, isInstalled } from '@muster/testing/lab';
import { chromium } from 'playwright-core';
import { percentile, type Benchmark, type Figures } from './benchmark.ts';

const CHANGES_PER_SECOND = 2000;
const TICK_MS = 50;

const ANSWERS = new Map<string, object>([
  ['/v1/whoami', ANYONE],
  ['/v1/repairs', { brake: RepairBrake.create(), heldAgents: [], active: [], blocked: [] }],
  ['/healthz/ready', {}],
]);

/** Runs in the page: scrolls on every frame, and gives the time between frames. */
const SCROLL = `new Promise((resolve) => {
  const gaps = [];
  let last;
  requestAnimationFrame(function step(now) {
    if (last !== undefined) gaps.push(now - last);
    last = now;
    document.querySelector('[role=grid]').scrollTop += 120;
    if (gaps.length < 300) requestAnimationFrame(step);
    else resolve(gaps);
  });
})`;

/** Runs in the page: types a search letter by letter, and gives the time from each to the next paint. */
const SEARCH = `(async () => {
  const input = document.querySelector('[type=search]');
  const times = [];
  for (const letter of 'app=service-12 unready') {
    const began = performance.now();
    input.value += letter;
    input.dispatchEvent(new Event('input'));
    await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    times.push(performance.now() - began);
  }
  return times;
})()`;

function frameOf(number: number, state: string): string {
  const service = `service-${number % 500}`;
  const time = formatTime(Date.now());
  const event = HealthEvent.create({
    ...{ namespace: 'shop', service, workload: `vm-${String(number).padStart(6, '0')}`, time, state },
    ...{ mesh: 'muster-system/default', weight: 1 },
    ...{ routable: state === 'healthy', address: '192.0.2.10', agent: `host-${number >> 3}`, labels: { app: service } },
    conditions: ['Connected', 'Started', 'Live', 'Ready', 'check/up'].map((type) => ({
      type,
      status: 'True',
      since: time,
    })),
  });
  return `event: health\ndata: ${JSON.stringify(event)}\n\n`;
}

/** Stands in for the gateway, so that the figures are the browser's alone. */
async function serveSyntheticFleet(scope: Scope, size: number): Promise<string> {
  const snapshot = Buffer.from(Array.from({ length: size }, (_, number) => frameOf(number, 'healthy')).join(''));
  function stream(response: ServerResponse): void {
    response.write(snapshot);
    response.write('event: synced\ndata: {}\n\n');
    let changes = 0;
    const change = (): string => frameOf((++changes * 7919) % size, changes % 3 === 0 ? 'unready' : 'healthy');
    scope.every(TICK_MS, () =>
      response.write(Array.from({ length: (CHANGES_PER_SECOND * TICK_MS) / 1000 }, change).join('')),
    );
  }
  const server = createServer(({ url = '' }, response) => {
    if (url.startsWith('/v1/events')) return stream(response);
    if (ANSWERS.has(url)) return void response.end(JSON.stringify(ANSWERS.get(url)));
    void readFile(`dist/console/${basename(url) || 'index.html'}`).then(
      (bytes) => response.end(bytes),
      () => response.writeHead(404).end(),
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  scope.defer(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

/** The console's workload table, while changes stream in. */
export const consoleTable: Benchmark = async ({ scope, scale }): Promise<Record<string, Figures>> => {
  if (!isInstalled('chromium')) return {};
  const size = Math.ceil(100_000 * scale);
  const url = await serveSyntheticFleet(scope, size);
  const browser = await chromium.launch(chromiumOptions());
  scope.defer(() => browser.close());
  const page = await browser.newPage();

  const began = performance.now();
  await page.goto(`${url}/#/workloads`);
  await page.waitForSelector(`[aria-rowcount="${size + 1}"]`, { timeout: 2 * MINUTE });
  const loaded = performance.now() - began;
  const gaps = await page.evaluate<number[]>(SCROLL);
  const keys = await page.evaluate<number[]>(SEARCH);
  return {
    [`console, ${size} workloads: first table (ms)`]: { muster: loaded },
    'console: frame while scrolling, p50 (ms)': { muster: percentile(gaps, 50) },
    'console: frame while scrolling, p99 (ms)': { muster: percentile(gaps, 99) },
    'console: key to search result, p50 (ms)': { muster: percentile(keys, 50) },
  };
};
