import { createHash } from 'node:crypto';
import type { RemediationPolicy, StepResult } from '@muster/contracts';
import { isImportedCheck } from '@muster/domain/model';
import { keyOf } from '@muster/platform/kube';
import type { Bridge } from '../adapter.ts';
import { asManaged, REQUEST_CREATED, type Dialect, type DueStep, type RequestMetadata } from '../repairs/dialect.ts';
import { failed } from '../repairs/dispatcher.ts';
import { TEMPLATE_NAME } from '../repairs/request-rules.ts';
import type { RepairRequest, Template } from '../repairs/requests.ts';
import type { Node } from './types.ts';

const NODE_NAME = 'remediation.medik8s.io/node-name';
const MULTIPLE_TEMPLATES = 'remediation.medik8s.io/multiple-templates-support';
const LONGEST_STEM = 240;

/** The form of request that medik8s' remediators take, whichever policy asks. */
export const nodeRequests = {
  targetKeyOf: ({ metadata }: RepairRequest): string => metadata.annotations?.[NODE_NAME] ?? metadata.name,
  markForOwner: (): StepResult => failed('a Node has no owner to replace it; use a template or a webhook'),

  draft({ target }: DueStep<Node>, { metadata }: Template): RequestMetadata {
    const node = target.metadata.name;
    // Not random, so that asking twice makes one request.
    const suffix = createHash('sha256')
      .update(`${node} ${keyOf(metadata)}`)
      .digest('hex')
      .slice(0, 5);
    const stem = node.slice(0, LONGEST_STEM).replace(/\.$/, '');
    return {
      namespace: metadata.namespace,
      name: metadata.annotations?.[MULTIPLE_TEMPLATES] === 'true' ? `${stem}-${suffix}` : node,
      annotations: { [NODE_NAME]: node, [TEMPLATE_NAME]: metadata.name },
    };
  },
};

/** For the policies that were not imported from a NodeHealthCheck. */
export const nativeDialect = ({ recorder }: Bridge): Dialect<Node> => ({
  ...nodeRequests,
  serves: (policy: RemediationPolicy) => !isImportedCheck(policy),
  refusal: () => undefined,
  inherits: () => false,
  report({ target, repair }, outcome) {
    const notice = { ...outcome, occasion: repair.metadata.uid };
    if (outcome.reason === REQUEST_CREATED) recorder.note(asManaged(target), notice);
    else recorder.warn(asManaged(target), notice);
  },
});
