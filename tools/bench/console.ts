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
import { chromium, type Browser } from 'playwright-core';
import { percentile, secondsFor, within, type Benchmark, type Figures, type Run } from './benchmark.ts';
import { Deployment } from './deployment.ts';
import { registerFleet } from './load.ts';
import { startNats } from './processes.ts';

const CHANGES_PER_SECOND = 10_000;
const TICK_MS = 50;

const ANSWERS = new Map<string, object>([
  ['/v1/whoami', ANYONE],
  ['/v1/repairs', { brake: RepairBrake.create(), heldAgents: [], active: [], blocked: [] }],
  ['/v1/stale', { items: [] }],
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

/** Runs in the page. Playwright's own wait looks only twice a second. */
const untilDrawn = (selector: string): string => `new Promise((resolve) => {
  const look = () => requestAnimationFrame(document.querySelector(${JSON.stringify(selector)}) ? resolve : look);
  look();
})`;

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

/** How long each view takes to load from a real gateway, each in a new window. */
async function measureLoading(
  { scope, connections }: Run,
  browser: Browser,
  workloads: number,
): Promise<Record<string, Figures>> {
  const { url: natsUrl } = await startNats(scope);
  const deployment = await Deployment.start(scope, { natsUrl, workloads, connections });
  await registerFleet(deployment, workloads);
  await deployment.whenAtRest();
  async function timeUntil(view: string, selector: string): Promise<Figures> {
    const page = await browser.newPage();
    const seconds = await secondsFor(async () => {
      await page.goto(`${deployment.service('gateway').url}/#/${view}`);
      await page.evaluate(untilDrawn(selector));
    });
    await page.close();
    return { muster: 1000 * seconds };
  }
  return {
    firstPageMs: await timeUntil('', '.followed:not(.stale) .tiles'),
    servicesMs: await timeUntil('services', '[role=gridcell]'),
    firstWorkloadsMs: await timeUntil('workloads', '[role=gridcell]'),
    allWorkloadsMs: await timeUntil('workloads', `[aria-rowcount="${workloads + 1}"]`),
  };
}

/** The table of workloads, the one view that gets every change. */
async function measureStorm({ scope }: Run, browser: Browser, workloads: number): Promise<Record<string, Figures>> {
  const page = await browser.newPage();
  await page.goto(`${await serveSyntheticFleet(scope, workloads)}/#/workloads`);
  await page.waitForSelector(`[aria-rowcount="${workloads + 1}"]`, { timeout: 2 * MINUTE });
  const gaps = await page.evaluate<number[]>(SCROLL);
  const keys = await page.evaluate<number[]>(SEARCH);
  return {
    stormFrameP50Ms: { muster: percentile(gaps, 50) },
    stormFrameP99Ms: { muster: percentile(gaps, 99) },
    stormKeyToResultP50Ms: { muster: percentile(keys, 50) },
  };
}

export const consoleViews: Benchmark = async (run) => {
  if (!isInstalled('chromium')) return {};
  const workloads = Math.ceil(100_000 * run.scale);
  const browser = await chromium.launch(chromiumOptions());
  run.scope.defer(() => browser.close());
  return {
    ...(await within(run, (part) => measureLoading(part, browser, workloads))),
    ...(await measureStorm(run, browser, workloads)),
  };
};
