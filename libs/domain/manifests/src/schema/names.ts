import type { Draft, Selector } from '@muster/contracts';
import { isDnsLabel, isDnsSubdomain, isLabelKey, isLabelValue, isLooseDnsName } from '@muster/contracts/core';
import * as z from 'zod';
import { listOf, mapOf, report, textLike } from './building.ts';
import { LIMITS } from './limits.ts';

const ENDS = 'with a letter or digit at each end';

export const name = textLike(
  'a valid name',
  isDnsSubdomain,
  `use up to 253 lower-case letters, digits, "-" and ".", ${ENDS}`,
).meta({ maxLength: 253 });

export const serviceName = textLike(
  'a valid name',
  isLooseDnsName,
  'use up to 253 letters, digits and "_", with "-" and "." only between them',
).meta({ maxLength: 253 });

export const namespace = textLike(
  'a valid namespace',
  isDnsLabel,
  `use up to 63 lower-case letters, digits and "-", ${ENDS}`,
).meta({ maxLength: 63 });

const WORD_CURE = `use up to 63 letters, digits, "-", "_" and ".", ${ENDS}`;

export const checkName = textLike('a valid name', (text) => text !== '' && isLabelValue(text), WORD_CURE);
export const labelKey = textLike('a valid key', isLabelKey, `${WORD_CURE}, after an optional prefix like example.com/`);
export const labelValue = textLike('a valid label value', isLabelValue, WORD_CURE).meta({ maxLength: 63 });

export const labels = mapOf(labelKey, labelValue, LIMITS.labels).describe('Labels, which selectors match.');

export const annotations = mapOf(labelKey, z.string(), LIMITS.annotations)
  .check((payload) => {
    let bytes = 0;
    for (const [key, value] of Object.entries(payload.value)) bytes += key.length + Buffer.byteLength(value);
    if (bytes <= LIMITS.annotationBytes) return;
    report(payload, [], `take ${Math.ceil(bytes / 1024)} KiB; keep them within ${LIMITS.annotationBytes / 1024} KiB`);
  })
  .describe('Free text for people and other tools.');

const requirement = z
  .strictObject({
    key: labelKey.describe('The label to look at.'),
    operator: z.enum(['In', 'NotIn', 'Exists', 'DoesNotExist']).describe('How the label must relate to the values.'),
    values: listOf(labelValue, LIMITS.names).optional().describe('For In and NotIn, and only for them.'),
  })
  .check((payload) => {
    const { operator, values = [] } = payload.value;
    const takesValues = operator === 'In' || operator === 'NotIn';
    if (takesValues && values.length === 0) report(payload, ['values'], `is empty; give ${operator} at least one`);
    if (!takesValues && values.length > 0) report(payload, ['values'], `does not go with ${operator}; remove it`);
  });

export const selector = z
  .strictObject({
    matchLabels: labels.optional().describe('Labels that must have exactly these values.'),
    matchExpressions: listOf(requirement, LIMITS.selectorTerms).optional().describe('Further demands on labels.'),
  })
  .describe('A Kubernetes label selector. All of its parts must hold, so an empty one matches everything.');

export const isEmptySelector = ({ matchLabels = {}, matchExpressions = [] }: Draft<Selector>): boolean =>
  Object.keys(matchLabels).length === 0 && matchExpressions.length === 0;

export const EMPTY_SELECTOR = 'is empty, which would select everything; add matchLabels or matchExpressions';

export const narrowSelector = selector.refine((given) => !isEmptySelector(given), EMPTY_SELECTOR);
