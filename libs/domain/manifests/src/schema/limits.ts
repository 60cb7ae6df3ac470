/** docs/reference/resources.md and docs/limits.md state these. */
export const LIMITS = {
  labels: 256,
  annotations: 256,
  annotationBytes: 256 * 1024,
  ports: 128,
  /** Proxies such as Traefik keep their routing rules in tags. */
  tags: 1024,
  tagLength: 65_536,
  checks: 64,
  headers: 64,
  arguments: 256,
  expectations: 64,
  locations: 32,
  selectorTerms: 256,
  names: 1024,
  members: 10_000,
  conditions: 256,
  conditionType: 512,
  message: 1024,
  steps: 64,
  /** Half of what a NATS message holds by default, which leaves room for the status. */
  resourceBytes: 512 * 1024,
} as const;
