import { expect, it } from 'vitest';
import { CatalogCache } from './cache.ts';

it('reads the catalog again after an outage, though its indexes are as they were', async () => {
  let isDown = false;
  const emptyConsul = {
    indexOf: () => (isDown ? Promise.reject(new Error('down')) : Promise.resolve('1')),
    get: () => Promise.resolve([]),
  };
  const cache = new CatalogCache(emptyConsul, () => undefined);
  await cache.audit();
  cache.set('n1', { node: { Node: 'n1' }, instances: new Map() });
  expect(await cache.audit()).toEqual([]);
  isDown = true;
  await expect(cache.audit()).rejects.toThrow('down');
  isDown = false;
  expect(await cache.audit()).toEqual(['n1']);
});
