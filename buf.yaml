version: v2
modules:
  - path: proto
lint:
  use: [STANDARD]
breaking:
  use: [WIRE_JSON]
  # These messages are never written as JSON, so only their numbers and types bind.
  ignore_only:
    FIELD_SAME_NAME: [proto/muster/v1/agent.proto]
    FIELD_SAME_JSON_NAME: [proto/muster/v1/agent.proto]
