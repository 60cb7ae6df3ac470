import type { HealthEvent, Workload } from '@muster/contracts';
import { SECOND } from '@muster/contracts/core';
import { BRIDGED, bridgeLossIn, reportingClusters, type Finding } from '@muster/domain/model';
import type { Outcome } from './checks.ts';

/** Time for a bridge's only replica to restart. */
const BRIDGE_LEASE_MS = 15 * SECOND;

export type BridgeState = 'live' | 'gone';

type Sighting = Readonly<{ silentMs: number; isRenewed: boolean; hasTrouble: boolean; troubledMs: number }>;

/**
 * Undefined if nothing is proved, and the bridge stays what it was. One that returns gets time to read its cluster,
 * since what it reported before is no more current than while it was away.
 */
export function evaluateBridge({ silentMs, isRenewed, hasTrouble, troubledMs }: Sighting): BridgeState | undefined {
  if (silentMs >= BRIDGE_LEASE_MS) return 'gone';
  return isRenewed && (!hasTrouble || troubledMs >= BRIDGE_LEASE_MS) ? 'live' : undefined;
}

/** The finding that a bridge which reports for the workload is gone. Of a bridge with no state yet, `before` tells. */
export function findBridgeLoss(
  { spec, status }: Workload,
  added: readonly Outcome[],
  bridges: ReadonlyMap<string, BridgeState> | undefined,
  before: HealthEvent | undefined,
): Finding | undefined {
  const clusters = reportingClusters({
    cluster: status.source?.cluster ?? '',
    observed: spec.observed,
    conditions: added,
  });
  const gone = clusters.find((cluster) => bridges?.get(cluster) === 'gone');
  if (gone !== undefined)
    return {
      type: BRIDGED,
      status: 'False',
      reason: 'BridgeGone',
      message: `the bridge of the cluster ${gone} is gone`,
    };
  return clusters.every((cluster) => bridges?.has(cluster)) ? undefined : bridgeLossIn(before?.conditions ?? []);
}
