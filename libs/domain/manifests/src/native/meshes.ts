import { kinds } from '@muster/contracts';
import { isDnsLabel } from '@muster/contracts/core';
import { SOLE_NAME } from '@muster/domain/model';
import * as z from 'zod';
import { quote } from '../problems.ts';
import { listOf, report, textLike } from '../schema/building.ts';
import { fields } from '../schema/fields.ts';
import { LIMITS } from '../schema/limits.ts';
import { nativeKind } from './kind.ts';

export const soleName = textLike(
  `"${SOLE_NAME}"`,
  (name) => name === SOLE_NAME,
  `a namespace has only one of this kind, so name it ${SOLE_NAME}`,
);

export const meshRef = z.strictObject({
  name: fields.name.describe("The mesh's name."),
  namespace: fields.namespace.describe("The mesh's namespace."),
});

export const memberSelectors = listOf(fields.selector, LIMITS.selectorTerms);

export const distinctEntries = (entry: z.ZodType<string>): z.ZodType<string[]> =>
  listOf(entry, LIMITS.members).check((payload) => {
    const seen = new Set<string>();
    for (const [index, text] of payload.value.entries()) {
      if (seen.has(text)) report(payload, [index], `${quote(text)} is in the list twice; remove one`);
      seen.add(text);
    }
  });

const namesOrPatterns = distinctEntries(
  textLike(
    'a namespace or a pattern',
    (text) => isDnsLabel(text.replaceAll('*', 'x')),
    'use up to 63 lower-case letters, digits and inner hyphens, with * for any text',
  ),
);

const namespace = nativeKind(kinds.Namespace, {
  description: "Labels for a roll's selectors. A namespace is created on its first use.",
  name: fields.namespace,
  spec: z
    .strictObject({
      terminating: z.boolean().optional().describe('It is being deleted at its source, and joins no further mesh.'),
    })
    .default({}),
});

const mesh = nativeKind(kinds.Mesh, {
  description: "A set of namespaces that get each other's traffic. A namespace holds at most one mesh.",
  spec: z
    .strictObject({
      defaultMemberSelectors: memberSelectors
        .optional()
        .describe('The selectors of the roll that Muster makes while nobody has written one.'),
    })
    .default({}),
});

const meshMember = nativeKind(kinds.MeshMember, {
  description: "A namespace's own request to join a mesh.",
  name: soleName,
  spec: z.strictObject({ meshRef: meshRef.describe('The mesh to join. It need not exist yet, and cannot change.') }),
});

const memberRoll = nativeKind(kinds.MemberRoll, {
  description: 'The namespaces that the mesh of its own namespace wants.',
  name: soleName,
  spec: z
    .strictObject({
      members: namesOrPatterns.optional().describe('Names, or patterns such as team-* and *.'),
      memberSelectors: memberSelectors.optional().describe('Label selectors, of which one must match.'),
      exclude: namesOrPatterns.optional().describe('Names or patterns that it does not want, whatever else it says.'),
    })
    .default({}),
});

export const meshKinds = [namespace, mesh, meshMember, memberRoll];
