import { isDnsLabel, isDnsSubdomain, isLabelKey, isLabelValue } from '@muster/contracts/core';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { automaticName, normaliseName } from './names.ts';

const tests = { label: isDnsLabel, subdomain: isDnsSubdomain, key: isLabelKey, value: isLabelValue };

it.each([
  ['a word', 'web-1', 'label subdomain key value'],
  ['a digit', '0', 'label subdomain key value'],
  ['63 characters', 'a'.repeat(63), 'label subdomain key value'],
  ['64 characters', 'a'.repeat(64), 'subdomain'],
  ['253 characters', 'a'.repeat(253), 'subdomain'],
  ['254 characters', 'a'.repeat(254), ''],
  ['dots', 'web-192.0.2.10', 'subdomain key value'],
  ['two dots in a row', 'a..b', 'key value'],
  ['a hyphen beside a dot', 'a-.b', 'key value'],
  ['capitals and an underscore', 'My_App', 'key value'],
  ['a prefix', 'app.kubernetes.io/Name', 'key'],
  ['a prefix with capitals', 'Example.com/a', ''],
  ['an empty prefix', '/a', ''],
  ['only a prefix', 'a/', ''],
  ['two slashes', 'a/b/c', ''],
  ['nothing', '', 'value'],
  ['a leading hyphen', '-a', ''],
  ['a trailing dot', 'a.', ''],
  ['a trailing line break', 'a\n', ''],
  ['a wildcard', 'a.*', ''],
  ['an accent', 'zoë', ''],
])('text with %s', (_name, text, valid) => {
  expect(
    Object.keys(tests)
      .filter((use) => tests[use](text))
      .join(' '),
  ).toBe(valid);
});

it.each([
  ['web-1', /^web-1$/],
  ['My_App', /^my-app-[0-9a-f]{8}$/],
  ['-a..b-', /^a\.b-[0-9a-f]{8}$/],
  ['運用', /^[0-9a-f]{8}$/],
  ['', /^e3b0c442$/],
])('%j is normalised to %s', (foreign, name) => {
  expect(normaliseName(foreign)).toMatch(name);
});

const anyText = fc.oneof(
  fc.string({ unit: 'binary' }),
  fc.string({ unit: fc.constantFrom(...'aA0.-_:'), maxLength: 300, size: 'max' }),
  fc.string().map((end) => 'a'.repeat(250) + end),
);

it('normalises any text to a valid name, which then stays as it is', () => {
  fc.assert(
    fc.property(anyText, (text) => {
      const name = normaliseName(text);
      return isDnsSubdomain(name) && normaliseName(name) === name;
    }),
    { seed: 1, numRuns: 1000 },
  );
});

it('keeps different names apart', () => {
  fc.assert(
    fc.property(fc.uniqueArray(anyText), (texts) => new Set(texts.map(normaliseName)).size === texts.length),
    { seed: 1, numRuns: 300 },
  );
});

it.each([
  ['an IPv4 address', 'web', '192.0.2.10', '', /^web-192\.0\.2\.10$/],
  ['a network', 'web', '192.0.2.10', 'dc1', /^web-192\.0\.2\.10-dc1$/],
  ['an IPv6 address', 'web', '2001:db8::1', '', /^web-2001-db8--1$/],
  ['an address that ends in a colon', 'web', '2001:db8::', '', /^web-2001-db8-[0-9a-f]{8}$/],
  ['capitals', 'web', '2001:DB8::1', 'DC1', /^web-2001-db8--1-dc1-[0-9a-f]{8}$/],
  ['a long group name', 'a'.repeat(253), '192.0.2.10', '', /^a{244}-[0-9a-f]{8}$/],
])('an automatic name is formed from %s', (_name, group, address, network, name) => {
  expect(automaticName(group, address, network)).toMatch(name);
});
