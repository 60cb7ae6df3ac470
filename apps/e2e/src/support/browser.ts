import { onCleanup } from '@muster/testing';
import { chromiumOptions, isInstalled } from '@muster/testing/lab';
import { chromium } from 'playwright-core';
import { describe, expect, onTestFinished } from 'vitest';

export const describeWithChromium = describe.runIf(isInstalled('chromium'));

export async function startBrowser() {
  const browser = await chromium.launch(chromiumOptions());
  onCleanup(() => browser.close());
  return browser.newContext({ viewport: { width: 1280, height: 720 }, ignoreHTTPSErrors: true });
}

/** A new tab. The test fails if the page throws or breaks its Content-Security-Policy. */
export async function visit(browser, url) {
  const page = await browser.newPage();
  const faults = [];
  page.on('pageerror', (error) => faults.push(error.message));
  page.on(
    'console',
    (message) => /Content.Security.Policy|Trusted/.test(message.text()) && faults.push(message.text()),
  );
  onTestFinished(async () => {
    await page.close();
    expect(faults).toEqual([]);
  });
  await page.goto(url);
  return page;
}

/** Polls the text of all that a selector finds. */
export const textOf = (page, selector) =>
  expect.poll(async () => (await page.locator(selector).allInnerTexts()).join(' ').replace(/\s+/g, ' ').trim());

export const button = (page, name) => page.getByRole('button', { name, exact: true });

/** Opens an action's dialog, and confirms it. */
export async function act(page, name, reason?) {
  await button(page, name).click();
  if (reason !== undefined) await page.getByLabel('Reason').fill(reason);
  await button(page.getByRole('dialog'), name).click();
  await page.getByRole('dialog').waitFor({ state: 'detached' });
}
