/** What one agent may ask of the control plane. docs/limits.md states each of these. */
export const AGENT_LIMITS = {
  workloads: 1000,
  /** Of its claims, and of the specs that it is sent back. Each list travels in one NATS message, of 1 MiB. */
  specBytes: 768 * 1024,
  /** A report counts once for each workload in it. */
  reports: { perSecond: 1000, burst: 2000 },
  /** A hello counts once, and once more for every 200 workloads. */
  hellos: { perSecond: 10, burst: 50 },
  heartbeats: { perSecond: 200, burst: 200 },
  /** Its hellos, or its reports, that may be under way at once. It sends one again if the answer is late. */
  requests: 4,
  /** The reads of Consul's API that it may have passed on at once. */
  consulReads: 1000,
  /** How many of a report's workloads go in one batch, which is all that another agent's change can queue behind. */
  workloadsPerBatch: 64,
} as const;
