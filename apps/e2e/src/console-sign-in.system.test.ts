import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { request } from 'node:http';
import { createServer } from 'node:https';
import { onCleanup } from '@muster/testing';
import { beforeAll, expect, it } from 'vitest';
import { act, button, describeWithChromium, startBrowser, textOf, visit } from './support/browser.ts';
import { startFleet } from './support/fleet.ts';
import { send } from './support/http.ts';
import { manifest, stateOf } from './support/scenarios.ts';

describeWithChromium('the console with credentials', () => {
  let fleet, browser;
  const asAdmin = (line, body?) => send(fleet, line, body, { authorization: `Bearer ${fleet.env.MUSTER_TOKEN}` });
  const tokenFor = async (role, namespaces = []) => (await asAdmin('POST /v1/tokens', { role, namespaces })).body;
  const buttonsIn = (page) => page.locator('main button, [role=alert] button').allInnerTexts();

  async function signIn(page, token) {
    await page.getByLabel('Token').fill(token);
    await page.keyboard.press('Enter');
  }

  beforeAll(async () => {
    // Only the built gateway has the page.
    [fleet, browser] = await Promise.all([startFleet({ secured: true, processes: ['gateway'] }), startBrowser()]);
    await fleet.apply(
      ['default', 'shop'].map((namespace) =>
        manifest('Workload', 'web-1', { service: 'web', address: '192.0.2.1' }, { namespace }),
      ),
    );
    const { token } = (await asAdmin('POST /v1/tokens', { role: 'operator', description: 'the night shift' })).body;
    await send(fleet, 'POST /v1/repairs/pause', {}, { authorization: `Bearer ${token}` });
  });

  it('refuses a wrong token, keeps the view through sign-in and a reload, and signs out', async () => {
    const page = await visit(browser, `${fleet.url}/#/workloads/shop/web-1`);
    await signIn(page, 'muster_wrong');
    await textOf(page, '[role=alert]').toContain('The token is not known');
    await signIn(page, (await tokenFor('agent')).token);
    await textOf(page, '[role=alert]').toContain('has the role agent');
    await signIn(page, fleet.env.MUSTER_TOKEN);
    await textOf(page, 'h1').toBe('web-1');
    await page.reload();
    await expect.poll(() => buttonsIn(page)).toEqual(['Resume repairs', 'Set weight', 'Start maintenance']);
    await button(page, 'Sign out').click();
    await textOf(page, 'h1').toContain('Sign in');
    expect(await page.evaluate(() => sessionStorage.length + localStorage.length)).toBe(0);
  });

  it('offers a reader no action, and returns to sign-in when the token is revoked', async () => {
    const { token, id } = await tokenFor('reader');
    const page = await visit(browser, `${fleet.url}/#/workloads/default/web-1`);
    await signIn(page, token);
    await textOf(page, 'body').toMatch(/Live.*Repairs are paused. By the night shift.*Checks/);
    expect(await buttonsIn(page)).toEqual([]);
    await asAdmin(`DELETE /v1/tokens/${id}`);
    await textOf(page, 'body').toMatch(/Sign in to Muster.*revoked/);
    expect(await page.evaluate(() => sessionStorage.length)).toBe(0);
  });

  it('works behind a proxy with HTTPS and a path prefix, and shows who changed what', async () => {
    const [cert, key] = ['tls.crt', 'tls.key'].map((file) => readFileSync(`${fleet.secrets.folder}/gateway/${file}`));
    const proxy = createServer({ cert, key }, (incoming, outgoing) => {
      const { url, method, headers } = incoming;
      if (!url.startsWith('/ops/muster/')) return outgoing.writeHead(404).end();
      const inner = request(fleet.url + url.slice('/ops/muster'.length), { method, headers }, (answer) =>
        answer.pipe(outgoing.writeHead(answer.statusCode, answer.headers)),
      );
      incoming.pipe(inner.on('error', () => outgoing.destroy()));
    });
    await once(proxy.listen(0, '127.0.0.1'), 'listening');
    onCleanup(() => proxy.close().closeAllConnections());
    const page = await visit(browser, `https://127.0.0.1:${proxy.address().port}/ops/muster/#/workloads/shop/web-1`);
    await signIn(page, fleet.env.MUSTER_TOKEN);
    await act(page, 'Set weight');
    await act(page, 'Reset weight');
    await page.getByRole('link', { name: 'Audit' }).click();
    await textOf(page, '.timeline').toMatch(
      /deleted WeightOverride web-1 in shop.*spec.weight=1.*the night shift paused repairs/,
    );
  });

  it("lets one namespace's operator see and drain its own, and not touch the brake", async () => {
    const page = await visit(browser, `${fleet.url}/#/meshes`);
    await signIn(page, (await tokenFor('operator', ['default'])).token);
    await textOf(page, '.card').toBe(
      'muster-system/default 1 member that this token may see, and perhaps others default',
    );
    await page.getByRole('link', { name: 'Services' }).click();
    await textOf(page, '[role=rowgroup]').toBe('web default healthy 1 of 1');
    await textOf(page, '[role=alert]').toContain('Repairs are paused');
    expect(await buttonsIn(page)).toEqual([]);
    await page.getByRole('link', { name: 'web', exact: true }).click();
    await act(page, 'Start maintenance');
    await stateOf(fleet, 'web-1').toBe('maintenance');
  });
});
