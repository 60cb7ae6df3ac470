import { testContext } from '@muster/testing';
import { expect, it } from 'vitest';
import { auth } from './index.ts';

it('does not start without credentials', async () => {
  await expect(auth.start(testContext(), {})).rejects.toMatchObject({
    code: 'usage',
    message: expect.stringContaining('--credentials is required'),
  });
});
