import { writeFileSync } from 'node:fs';
import { kinds } from '@muster/contracts';
import { HOUR } from '@muster/contracts/core';
import { fakeClock, range, startHttpServer } from '@muster/testing';
import { beforeAll, expect, it } from 'vitest';
import { act, button, describeWithChromium, startBrowser, textOf, visit } from './support/browser.ts';
import { startFleet } from './support/fleet.ts';
import { workloadsIn } from './support/http.ts';
import { patient, policy } from './support/repairs.ts';
import { manifest, quick, stateOf, steadyAgents } from './support/scenarios.ts';
import { kill, startWatched } from './support/watched-hosts.ts';

describeWithChromium('the console, for someone on call', () => {
  let fleet, browser;
  const open = (view, { url } = fleet) => visit(browser, `${url}/#/${view}`);
  // Only the built gateway has the page.
  const processes = ['gateway'];
  const rowsOf = (page) => expect.poll(() => page.locator('[role=rowgroup] .name').allInnerTexts());

  beforeAll(async () => {
    [fleet, browser] = await Promise.all([startFleet({ processes }), startBrowser()]);
    await fleet.startService('incidents');
  });

  it('shows nothing green while a part of Muster is down, and says when it last heard from the gateway', async () => {
    const fleet = await startFleet({ processes });
    await workloadsIn(fleet, 'default').add('web-1');
    const page = await open('services', fleet);
    const greens = () =>
      expect.poll(() =>
        page
          .locator('main .icon')
          .evaluateAll((all) => all.filter((icon) => getComputedStyle(icon).stroke === 'rgb(26, 127, 75)').length),
      );
    for (const service of ['remediation', 'health-aggregation']) {
      await greens().toBeGreaterThan(0);
      await fleet.service(service).stop();
      await textOf(page, 'body').toMatch(
        new RegExp(`Stale.*${service} has stopped, so .* stale since \\w+ \\d+, [\\d:]+\\.`, 'i'),
      );
      await greens().toBe(0);
      await fleet.service(service).restart();
    }

    await fleet.service('gateway').kill();
    const lost = Date.now();
    await page.clock.setSystemTime(lost + HOUR);
    await textOf(page, '[role=status]').toBe('Offline');
    const said = Date.parse(await page.locator('.shell > .notice time').getAttribute('datetime'));
    expect((said - lost) / HOUR).toBeCloseTo(0, 1);
  });

  it('says that a service whose weights are 0 gets no traffic', async () => {
    await fleet.apply(manifest('Workload', 'idle-1', { service: 'idle', address: '192.0.2.1', weight: 0 }));
    const page = await open('services?q=weights');
    await textOf(page, '[role=rowgroup]').toBe('idle default no traffic 0 of 1 its weights are 0');
    await page.getByRole('link', { name: 'idle' }).click();
    await textOf(page, '[aria-label=Instances]').toContain('traffic goes to 0 of 1 Search them Its weights are 0.');
  });

  it('counts on the first page a failing machine that is in no service', async () => {
    const fleet = await startFleet({ processes });
    await workloadsIn(fleet, 'default').add('node-1', { service: undefined });
    const page = await open('', fleet);
    await workloadsIn(fleet, 'default').set('node-1', 'failing');
    await textOf(page, '.tiles > :not(.none)').toBe('1 unready');
  });

  it("shows a lost agent's checks as unknown, with their last results", async () => {
    const fleet = await startFleet({
      processes,
      clock: fakeClock({ isTicking: true }),
      env: { MUSTER_CLEANUP_AFTER: '1h' },
    });
    await steadyAgents(fleet, 2);
    const checks = [quick('up', { exec: { command: ['printf', '\u001b[32mfine\u001b[0m'] } })];
    const agent = await fleet.startAgent({ name: 'vm-1', workloads: [{ name: 'web-1', checks }] }, { isProcess: true });
    const page = await open('workloads/default/web-1', fleet);
    await textOf(page, '[aria-label=Checks] .line').toMatch(/^passing up/);
    await agent.kill();
    await fleet.clock.runUntil(stateOf(fleet, 'web-1').toBe('unknown'));
    await textOf(page, '[aria-label=Checks]').toMatch(
      /^Checks unknown up last result: passing · readiness · printf fine every/,
    );
    expect(await page.locator('[aria-label=Checks] .good, [aria-label=Conditions] .good').count()).toBe(0);
  });

  it('names who could not reach a host, and shows what each location sees', async () => {
    const { fleet, agents } = await startWatched({ processes });
    kill({ agents });
    const page = await open('workloads/default/vm-1', fleet);
    await textOf(page, '[aria-label=Traffic]').toMatch(/gets no traffic.*the agents vm-2, vm-3/i);
    expect(await page.locator('[aria-label=Checks] .good, [aria-label=Conditions] .good').count()).toBe(0);

    const { port } = await startHttpServer();
    for (const [location, allow] of Object.entries({ east: '127.0.0.1', west: 'public' }))
      await fleet.startService('prober', { args: ['--location', location, '--allow', allow] });
    await fleet.apply(
      manifest('Workload', 'db', {
        address: '127.0.0.1',
        probeFrom: {},
        checks: [{ name: 'up', periodSeconds: 0.2, failureThreshold: 1, tcpSocket: { port } }],
      }),
    );
    await page.goto(`${fleet.url}/#/workloads/default/db`);
    await textOf(page, '[aria-label=Locations]').toMatch(/passing east up.*failing west up not probed/);
  });

  it("shows each policy's real state, marks a dry run everywhere, and retries a repair", async () => {
    const [cool, spent, spared, dry] = ['cool', 'spent', 'spared', 'dry'].map((name) =>
      patient(`${name}-1`, name, { restart: name === 'spent' ? 'test -e mended && rm down' : 'rm down' }),
    );
    await fleet.startAgent({ name: 'vm-1', workloads: [cool, spent, spared, dry].map(({ entry }) => entry) });
    await stateOf(fleet, 'dry-1').toBe('healthy');
    await fleet.apply([
      policy('cool', { cooldown: '1h' }),
      policy('spent'),
      policy('spared', { exempt: [{ matchLabels: { app: 'spared' } }] }),
      policy('dry', { dryRun: true }),
    ]);
    for (const { path } of [cool, spent, spared, dry]) writeFileSync(path('down'), '');
    const page = await open('policies');
    await textOf(page, '[role=rowgroup]').toMatch(
      /^cool cooling down.* dry [a-z ]+ dry run.* spared not repairing.* spent has given up/,
    );
    await page.getByRole('link', { name: 'spared' }).click();
    await textOf(page, '[aria-label=Targets]').toContain('The policy exempts it.');
    for (const [view, tags] of Object.entries({
      'repairs?q=policy%3Ddry': 1,
      'repairs/default/dry-1-1': 1,
      'policies/default/dry': 1,
      'workloads/default/dry-1': 2,
    })) {
      await page.goto(`${fleet.url}/#/${view}`);
      await expect
        .poll(() => page.locator('.tag').allInnerTexts(), { message: view })
        .toEqual(Array(tags).fill('dry run'));
    }

    writeFileSync(spent.path('mended'), '');
    await page.goto(`${fleet.url}/#/workloads/default/spent-1`);
    await act(page, 'Retry repair');
    await stateOf(fleet, 'spent-1').toBe('healthy');
    await page.goto(`${fleet.url}/#/repairs?q=restart+recovered+spent`);
    await rowsOf(page).toEqual(['spent-1-2']);
  });

  it('matches label selectors exactly, also from a policy, and lists every policy', async () => {
    const racks = workloadsIn(fleet, 'racks');
    await Promise.all(range(1, 19).map((number) => racks.add(`vm-${number}`, {}, { rack: `r${number}` })));
    const policies = range(1, 101).map((number) =>
      policy(`r${number}`, { selector: { matchLabels: { rack: `r${number}` } } }),
    );
    await fleet.apply(policies, { namespace: 'racks' });
    const page = await open('workloads?q=rack%3Dr1');
    await rowsOf(page).toEqual(['vm-1']);
    await page.goto(`${fleet.url}/#/policies?q=racks`);
    await expect.poll(() => page.getByRole('grid').getAttribute('aria-rowcount')).toBe('102');
    await page.getByRole('link', { name: 'r1', exact: true }).click();
    await page.getByRole('link', { name: 'All that it selects' }).click();
    await rowsOf(page).toEqual(['vm-1']);
  });

  it.each([1, -1])("goes by the gateway's time when the browser's is %d h off", async (hours) => {
    const name = `clock-${hours + 1}`;
    await workloadsIn(fleet, 'clocks').add(name);
    const page = await visit(await startBrowser(), 'about:blank');
    await page.clock.setSystemTime(Date.now() + hours * HOUR);
    await page.goto(`${fleet.url}/#/workloads/clocks/${name}`);
    await textOf(page, '[aria-label=Details]').toMatch(/Created (now|\d+s ago)/);
    await act(page, 'Start maintenance');
    await textOf(page, '[aria-label=Maintenance]').toMatch(/active .* ends in (5\d|60)m/);
  });

  it("starts a service's maintenance once, and says when ending it leaves another in force", async () => {
    await Promise.all(['web-1', 'web-2'].map((name) => workloadsIn(fleet, 'overlap').add(name)));
    await fleet.apply(manifest('Maintenance', 'disk', { workloads: ['web-1'] }), { namespace: 'overlap' });
    await fleet.apply(manifest('Maintenance', 'later', { service: 'web', from: '2999-01-01T00:00:00Z' }), {
      namespace: 'overlap',
    });
    const page = await open('services/overlap/web');
    await act(page, 'Start maintenance');
    await act(page, 'Start maintenance');
    await textOf(page, '[aria-label=Maintenance] .line > :is(.status, strong)').toBe(
      'active disk scheduled later active service-web',
    );
    await button(page.getByRole('listitem', { name: 'service-web' }), 'End maintenance').click();
    await textOf(page, 'dialog').toMatch(
      /This opens 1 workload .* 1 workload stays out of traffic, held by the maintenance disk\./,
    );
    await button(page.getByRole('dialog'), 'End maintenance').click();
    await expect.poll(() => fleet.client().list(kinds.Maintenance, { namespace: 'overlap' })).toHaveLength(2);
  });

  it('keeps an error until it is dismissed, though the notice with its button has gone', async () => {
    await fleet.client().pauseRepairs('a move');
    const page = await open('repairs');
    await page.route('**/v1/repairs/resume', async (route) => {
      await route.fetch();
      await route.abort();
    });
    await button(page, 'Resume repairs').click();
    await button(page.getByRole('dialog'), 'Resume repairs').click();
    await textOf(page, '.shell').not.toContain('Repairs are paused');
    await textOf(page, 'dialog').toContain('That failed. The gateway does not answer.');
    await button(page, 'Cancel').click();
    await page.getByRole('dialog').waitFor({ state: 'detached' });
  });

  it('opens on an incident, silences it, leads to the graph and the budget, and fits a phone', async () => {
    const shop = workloadsIn(fleet, 'shop');
    const pod = 'checkout-frontend-canary-with-a-long-name-7d9f8b6c5d-x2x7q.checkout-frontend-canary.east';
    await Promise.all([shop.add('db-1', { service: 'db' }), shop.add(pod)]);
    await fleet.apply(
      [
        manifest('ServicePolicy', 'db', { alertAfter: '0s', objective: '99.99%' }),
        manifest('ServicePolicy', 'web', { dependsOn: ['db'] }),
      ],
      { namespace: 'shop' },
    );
    await expect.poll(() => fleet.client().availability({ namespace: 'shop' })).toHaveLength(2);
    for (const name of ['db-1', pod]) await shop.set(name, 'failing');
    const page = await open('');
    await page.setViewportSize({ width: 375, height: 667 });
    const card = page.getByRole('region', { name: 'db-1' }).first();
    await expect
      .poll(() => card.innerText())
      .toMatch(/critical[^]*shop\/db has 0 of 1[^]*the service db\s+Down with it\s+web[^]*\d\d:\d\d\.\d{3}/);
    await button(card, 'Silence').click();
    await button(page.getByRole('dialog'), 'Silence').click();
    await expect.poll(() => card.innerText()).toContain('silenced by silence service-db');
    await card.getByRole('link', { name: 'the service db' }).click();
    await textOf(page, '.graph > .bad').toBe('web down db down');
    await textOf(page, '[aria-label=Availability]').toMatch(/Outages 1 Objective 99.99% Budget overspent by/);

    for (const view of [
      'incidents/shop/db-1',
      'services/shop/db',
      `workloads/shop/${pod}`,
      'services',
      'maintenance',
      'audit',
      'workloads?q=checkout',
    ]) {
      await page.goto(`${fleet.url}/#/${view}`);
      await page.locator('main :is(.card, .grid)').first().waitFor();
      const overflows = await page
        .locator('html, main, .grid')
        .evaluateAll((all) => all.filter((each) => each.scrollWidth > each.clientWidth).length);
      expect(overflows, view).toBe(0);
    }
    const [cell, name] = await Promise.all(['.name', '.name bdi'].map((part) => page.locator(part).boundingBox()));
    const end = name.x + name.width;
    expect([name.x < cell.x, end > cell.x + cell.width / 2, end <= cell.x + cell.width]).toEqual([true, true, true]);
  });
});
