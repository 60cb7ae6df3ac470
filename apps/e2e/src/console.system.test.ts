import { writeFileSync } from 'node:fs';
import { HOUR } from '@muster/contracts/core';
import { fakeClock, startProxy } from '@muster/testing';
import { beforeAll, expect, it } from 'vitest';
import { act, button, describeWithChromium, startBrowser, textOf, visit } from './support/browser.ts';
import { startFleet } from './support/fleet.ts';
import { send, workloadsIn } from './support/http.ts';
import { patient, policy } from './support/repairs.ts';
import { manifest, read, stateOf } from './support/scenarios.ts';

const HOSTILE = '<img src=x onerror="document.title=1"><script>document.title=1</script>';

describeWithChromium('the console', () => {
  let fleet, browser;
  const open = (view, { url } = fleet) => visit(browser, `${url}/#/${view}`);
  // Only the built gateway has the page.
  const newFleet = () => startFleet({ processes: ['gateway'] });

  beforeAll(async () => {
    [fleet, browser] = await Promise.all([newFleet(), startBrowser()]);
  });

  it('says what to do with an empty fleet, and loads nothing from elsewhere', async () => {
    const fleet = await newFleet();
    const page = await open('', fleet);
    await textOf(page, 'main').toContain('No services yet');
    const loaded = await page.evaluate(() => performance.getEntriesByType('resource').map(({ name }) => name));
    expect(new Set(loaded.map((url) => new URL(url).origin))).toEqual(new Set([fleet.url]));
    expect((await send(fleet, 'GET /')).headers['content-security-policy']).toMatch(
      /^default-src 'none'; script-src 'self';/,
    );
  });

  it('shows a failure without a reload, and leads to its cause by keyboard', async () => {
    const shop = workloadsIn(fleet, 'shop');
    await Promise.all([shop.add('web-1'), shop.add('web-2')]);
    const page = await open('services?q=shop');
    await textOf(page, '[role=rowgroup]').toBe('web shop no traffic 0 of 2 its namespace is in no mesh');
    await fleet.muster(['mesh', 'join', 'shop']);
    await textOf(page, '[role=rowgroup]').toBe('web shop healthy 2 of 2');
    await shop.set('web-2', 'failing');
    await textOf(page, '[role=rowgroup]').toBe('web shop impaired 1 of 2 1 unready');

    for (const key of ['/', 'ArrowDown', 'Enter']) await page.keyboard.press(key);
    await page.getByRole('link', { name: 'Search them' }).press('Enter');
    await textOf(page, '.heading').toContain('Workloads 2 workloads');
    await page.getByRole('searchbox').pressSequentially('UNREADY');
    await textOf(page, '[role=rowgroup]').toMatch(/^web-2 unready shop web/);
    expect(page.url()).toContain('#/workloads?namespace=shop&service=web&q=UNREADY');
    for (const key of ['ArrowDown', 'Enter']) await page.keyboard.press(key);
    await textOf(page, '[aria-label=Traffic]').toMatch(/It gets no traffic.*Its check deploy fails/);
    await textOf(page, '[aria-label=Checks]').toContain('failing deploy');

    await shop.remove('web-2');
    await textOf(page, '[aria-label=Timeline]').toMatch(/removed.*unready.*healthy/);
  });

  it('shows the removal of a workload that went before its page began to follow changes', async () => {
    const brief = workloadsIn(fleet, 'brief');
    await brief.add('job-1');
    const page = await open('meshes');
    let letThrough;
    const held = new Promise((resolve) => (letThrough = resolve));
    await page.route('**/v1/events?*', (route) => held.then(() => route.continue()));
    await page.goto(`${fleet.url}/#/workloads/brief/job-1`);
    await textOf(page, '[aria-label=Timeline]').toContain('healthy');
    await brief.remove('job-1');
    letThrough();
    await textOf(page, '[aria-label=Timeline]').toMatch(/removed.*healthy/);
  });

  it('stays current in more windows than a browser has connections', async () => {
    const wall = workloadsIn(fleet, 'wall');
    await wall.add('screen-1');
    const pages = [];
    while (pages.length < 7) {
      pages.push(await open('workloads?namespace=wall'));
      await textOf(pages.at(-1), '[role=rowgroup]').toMatch(/^screen-1 healthy/);
    }
    await wall.set('screen-1', 'failing');
    for (const page of pages) await textOf(page, '[role=rowgroup]').toMatch(/^screen-1 unready/);
  });

  it('starts and ends a maintenance, and leaves alone another of the same name', async () => {
    const fleet = await newFleet();
    await workloadsIn(fleet, 'default').add('db-1');
    await fleet.apply(manifest('Maintenance', 'db-1', { workloads: ['db-9'] }));
    const page = await open('workloads/default/db-1', fleet);
    await act(page, 'Start maintenance', 'new kernel');
    await stateOf(fleet, 'db-1').toBe('maintenance');
    await textOf(page, '[aria-label=Traffic]').toContain('maintenance db-1-2: new kernel');
    const { spec } = await read(fleet, 'maintenances', 'db-1-2');
    expect((Date.parse(spec.until) - Date.now()) / HOUR).toBeCloseTo(1, 1);
    await act(page, 'End maintenance');
    await stateOf(fleet, 'db-1').toBe('healthy');
    await page.getByRole('link', { name: 'Maintenance' }).click();
    await textOf(page, '.entries').toBe('active db-1 default · db-9 · 0 workloads · no end set End maintenance');
  });

  it('shows why a write is refused', async () => {
    await send(fleet, 'PUT /v1/namespaces/ops/maintenances/theirs?manager=robot', { spec: { service: 'web' } });
    const page = await open('maintenance');
    await button(page.getByRole('listitem', { name: 'theirs' }), 'End maintenance').click();
    await button(page.getByRole('dialog'), 'End maintenance').click();
    await textOf(page, 'dialog').toMatch(/That failed.*robot/);
  });

  it('shows hostile text as text', async () => {
    const { path, add } = workloadsIn(fleet, 'hostile');
    await add('evil-1');
    // A label cannot hold markup, so tags and annotations stand in for it.
    const put = (metadata) => send(fleet, `PUT ${path}/evil-1`, { metadata, spec: { tags: ['<b>tag</b>'] } });
    expect((await put({ labels: { note: HOSTILE } })).status).toBe(400);
    expect((await put({ annotations: { note: HOSTILE } })).status).toBe(200);
    const setCheck = () =>
      send(fleet, `PUT ${path}/evil-1/checks/deploy`, { status: 'failing', role: 'readiness', message: HOSTILE });
    await expect.poll(async () => (await setCheck()).status).toBe(204);

    const page = await open('workloads/hostile/evil-1');
    const shows = async (selector) => {
      await textOf(page, selector).toContain(HOSTILE);
      expect(await page.locator('main :is(img, script, b)').count()).toBe(0);
    };
    for (const card of ['Checks', 'Details', 'Traffic', 'Timeline']) await shows(`[aria-label=${card}]`);
    await textOf(page, '[aria-label=Details]').toContain('<b>tag</b>');
    await act(page, 'Start maintenance', HOSTILE);
    await page.goto(`${fleet.url}/#/maintenance`);
    await shows('.entries');
    await page.goto(`${fleet.url}/#/workloads?namespace=hostile`);
    await shows('[role=rowgroup]');
    expect(await page.title()).toBe('Workloads · Muster');
  });

  it('shows the members of a mesh, and why one is pending', async () => {
    await fleet.apply([
      manifest('Mesh', 'prod', {}, { namespace: 'edge' }),
      manifest('MemberRoll', 'default', { members: ['billing'] }, { namespace: 'edge' }),
    ]);
    const page = await open('meshes');
    await textOf(page, '[aria-label="edge/prod"]').toMatch(/1 member .*pending billing The namespace does not exist/);
  });

  it('pauses repairs, asks before it resumes them, and shows the steps of one', async () => {
    const cache = patient('cache-1', 'cache', { restart: 'echo "<i>back</i>"; rm down' });
    await Promise.all([fleet.apply(policy('cache')), fleet.startAgent({ name: 'vm-1', workloads: [cache.entry] })]);
    await stateOf(fleet, 'cache-1').toBe('healthy');
    const page = await open('repairs');
    await act(page, 'Pause repairs', HOSTILE);
    await textOf(page, '[role=alert]').toContain(HOSTILE);
    writeFileSync(cache.path('down'), '');
    await page.getByRole('link', { name: 'Policies' }).click();
    await page.getByRole('link', { name: 'cache', exact: true }).click();
    await textOf(page, 'main').toMatch(/paused.* 1 unhealthy/);

    await button(page, 'Resume repairs').click();
    await textOf(page, 'dialog').toContain('stay held');
    await page.keyboard.press('Escape');
    expect((await send(fleet, 'GET /v1/repairs')).body.brake.paused).toBe(true);
    await act(page, 'Resume repairs');
    await page.getByRole('link', { name: 'under way' }).click();
    await page.getByRole('link', { name: 'cache-1-1' }).click();
    await textOf(page, 'main').toMatch(/recovered.*1\. action restart on vm-1.*<i>back<\/i>/);
  });

  it('shows that a silent service fails open, and what a release sets off before it does so', async () => {
    const clock = fakeClock({ isTicking: true });
    const fleet = await startFleet({ processes: ['gateway'], clock });
    const cable = await startProxy(fleet.nats);
    for (const name of ['a', 'b', 'c']) {
      const workloads = [{ name, service: 'web', address: '127.0.0.1', cleanupAfter: '1h' }];
      await fleet.startAgent({ name, workloads }, { env: { MUSTER_NATS_URL: cable.url } });
      await stateOf(fleet, name).toBe('healthy');
    }
    const held = expect.poll(async () => (await fleet.client().repairs()).heldAgents);
    cable.cut();
    await clock.runUntil(held.toHaveLength(3));

    const page = await open('services', fleet);
    await textOf(page, '[role=rowgroup]').toBe(
      'web default failing open 3 of 3 traffic goes to its silent instances 3 unknown',
    );
    await button(page, 'Release agents').click();
    await textOf(page, 'dialog').toContain('3 workloads in default: deleted after 1h a, b, c');
    await button(page.getByRole('dialog'), 'Release agents').click();
    await held.toEqual([]);
  });

  it('draws only the rows in sight of 100,000, and reaches any by key or search', async () => {
    const page = await visit(browser, 'about:blank');
    // Registering so many would take minutes, so the page makes its own stream.
    await page.addInitScript(
      (blank) => {
        const { fetch } = window;
        const frameOf = (_, number) =>
          `event: health\ndata: ${JSON.stringify({ ...blank, workload: `vm-${100_000 + number}` })}\n\n`;
        function start(stream) {
          const snapshot = Array.from({ length: 100_000 }, frameOf).join('');
          stream.enqueue(new TextEncoder().encode(`${snapshot}event: synced\ndata: {}\n\n`));
        }
        window.fetch = async (path, init) =>
          path === 'v1/events' ? new Response(new ReadableStream({ start })) : fetch(path, init);
      },
      { namespace: 'big', service: 'web', state: 'healthy', reason: '', labels: {}, tags: [] },
    );
    await page.goto(`${fleet.url}/#/workloads`);
    await textOf(page, '.heading').toMatch(/100,000 workloads(?! so far)/);
    for (const key of ['/', 'ArrowDown', 'End']) await page.keyboard.press(key);
    await textOf(page, '#chosen-row').toMatch(/^vm-199999 healthy/);
    await page.keyboard.press('Enter');
    await textOf(page, 'h1').toBe('vm-199999');
    await page.goBack();
    await textOf(page, '#chosen-row').toMatch(/^vm-199999 healthy/);
    expect(await page.getByRole('row').count()).toBeLessThan(60);
    await page.getByRole('searchbox').fill('vm-154321');
    await textOf(page, '[role=rowgroup]').toMatch(/^vm-154321 healthy big web ?$/);
  });

  it('holds no connection while its tab is hidden, and catches up afterwards', async () => {
    const streams = async () => /^\w*event_streams(?:{.*})? (\d+)$/m.exec((await send(fleet, 'GET /metrics')).body)[1];
    const page = await open('workloads?namespace=tabs');
    // A headless browser takes every tab for visible.
    const hide = (value) =>
      page.evaluate((value) => {
        Object.defineProperty(document, 'hidden', { value, configurable: true });
        document.dispatchEvent(new Event('visibilitychange'));
      }, value);
    await textOf(page, '[role=status]').toBe('Live');
    await expect.poll(streams).toBe('1');
    await hide(true);
    await expect.poll(streams).toBe('0');
    await workloadsIn(fleet, 'tabs').add('late-1');
    await hide(false);
    await textOf(page, '[role=rowgroup]').toMatch(/^late-1 healthy/);
  });

  it('keeps what it knew while the gateway or NATS is away, and says so', async () => {
    const fleet = await newFleet();
    const outage = workloadsIn(fleet, 'outage');
    await outage.add('web-1');
    const page = await open('workloads?namespace=outage', fleet);
    await textOf(page, '[role=status]').toBe('Live');
    await fleet.service('gateway').stop();
    await textOf(page, 'body').toMatch(/Offline.*Disconnected.*web-1 healthy/);
    await fleet.service('gateway').restart();
    await outage.set('web-1', 'failing');
    await textOf(page, 'body').toMatch(/Live.*web-1 unready/);
    await fleet.service('health-aggregation').stop();
    await textOf(page, 'body').toMatch(
      /Stale.*health-aggregation has stopped, so health is stale since.*web-1 unready/,
    );
    await fleet.nats.stop();
    await textOf(page, 'body').toMatch(/Stale.*not in step with the store.*NATS.*web-1 unready/);
  });
});
