import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { presentResource } from '../index.ts';
import { accepted, read } from './documents.ts';

/** Reads a tool's own manifests. `complaints` lists the fields at fault in each file that has any. */
export function describeUpstream(tool: string, complaints: Record<string, { errors?: string[]; warnings?: string[] }>) {
  describe.runIf(process.env.MUSTER_UPSTREAM_DIR)(`the manifests of ${tool}`, () => {
    it('are accepted, or refused where they are invalid', () => {
      const folder = join(process.env.MUSTER_UPSTREAM_DIR, 'manifests', tool);
      const files = readdirSync(folder).filter((file) => file.endsWith('.yaml'));
      expect(files).toEqual(expect.arrayContaining(Object.keys(complaints)));
      for (const file of files) {
        const { manifests, errors, warnings } = read(readFileSync(join(folder, file)));
        const fieldsOf = (problems) => problems.map((problem) => problem.split(': ')[1]);
        const found = { errors: fieldsOf(errors), warnings: fieldsOf(warnings) };
        expect(found, file).toEqual({ errors: [], warnings: [], ...complaints[file] });
        expect(manifests, file).toHaveLength(file.startsWith('invalid-') ? 0 : 1);
        for (const { kind, resource } of manifests) expect(accepted(presentResource(kind, resource))).toEqual(resource);
      }
    });
  });
}
