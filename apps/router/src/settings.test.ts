import { MusterError } from '@muster/contracts/core';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { routerSettings } from './settings.ts';

const { parse } = routerSettings.tcp.format;
const word = fc.stringMatching(/^[a-z0-9]([-a-z0-9]{0,5}[a-z0-9])?$/);
const maybe = (arbitrary) => fc.option(arbitrary, { nil: undefined });

it('finds each part of each TCP route', () => {
  const tag = fc.stringMatching(/^[\w@:=/.]{1,8}$/);
  const route = fc.tuple(fc.integer({ min: 1, max: 65_535 }), word, word, maybe(word), maybe(tag));
  fc.assert(
    fc.property(fc.array(route, { maxLength: 3 }), (routes) => {
      const texts = routes.map(
        ([port, namespace, name, portName, tag]) =>
          `${port}=${namespace}/${name}${portName ? `:${portName}` : ''}${tag ? `@${tag}` : ''}`,
      );
      expect(parse(texts.join(', '))).toEqual(
        routes.map(([port, namespace, name, portName, tag]) => ({
          port,
          service: `${namespace}/${name}`,
          portName,
          tag,
        })),
      );
    }),
    { seed: 1 },
  );
});

it('reads any text to routes with real ports, or refuses it without a stack', () => {
  const text = fc.string({ unit: fc.constantFrom(...'019a=/:@, \n', '=a/b', '99999'), maxLength: 5 });
  fc.assert(
    fc.property(text, (given) => {
      try {
        return parse(given).every(({ port }) => port >= 1 && port <= 65_535);
      } catch (error) {
        return error instanceof MusterError;
      }
    }),
    { seed: 1, numRuns: 2000 },
  );
});
