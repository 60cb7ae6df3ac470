import { hasCode } from '@muster/contracts/core';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { formatMeshRef, parseMeshRef } from './meshes.ts';

const label = fc.stringMatching(/^[a-z0-9]([-a-z0-9]{0,5}[a-z0-9])?$/);

it("reads back a mesh's name", () => {
  fc.assert(
    fc.property(label, fc.array(label, { minLength: 1, maxLength: 3 }), (namespace, labels) => {
      const mesh = { namespace, name: labels.join('.') };
      expect(parseMeshRef(formatMeshRef(mesh))).toEqual(mesh);
    }),
    { seed: 1 },
  );
});

it('drops nothing of any text that it takes, and refuses the rest as invalid', () => {
  fc.assert(
    fc.property(fc.string({ unit: fc.constantFrom(...'aa0//.-A \n'), maxLength: 6 }), (text) => {
      try {
        return formatMeshRef(parseMeshRef(text)) === text;
      } catch (error) {
        return hasCode(error, 'invalid');
      }
    }),
    { seed: 1, numRuns: 2000 },
  );
});
