// Reads a durable subscription from NATS, with nothing of Muster's but its .proto files:
//   npm install @nats-io/transport-node @nats-io/jetstream protobufjs
//   muster subscription create audit -n default
//   export MUSTER_TOKEN=$(muster token create --subscription audit -n default)   # with credentials
//   node nats.mjs subscription_default_audit
import { fileURLToPath } from 'node:url';
import { jetstream } from '@nats-io/jetstream';
import { connect } from '@nats-io/transport-node';
import protobuf from 'protobufjs';

const protos = new protobuf.Root();
protos.resolvePath = (_, file) => fileURLToPath(import.meta.resolve(`muster-health/proto/${file}`));
const HealthEvent = protos.loadSync('muster/v1/health.proto').lookupType('muster.v1.HealthEvent');

// A token opens an account of its own, with its own inbox and its own prefix for JetStream's API.
const { MUSTER_NATS_URL: servers = 'nats://127.0.0.1:4222', MUSTER_TOKEN: token, MUSTER_CA: caFile } = process.env;
const login = token && { token, inboxPrefix: `_INBOX.${token.split('_')[1]}`, tls: { caFile } };
const connection = await connect({ servers, ...login });
const { consumers } = jetstream(connection, token ? { apiPrefix: 'MUSTER.API' } : {});

for await (const message of await (await consumers.get('MUSTER_HEALTH', process.argv[2])).consume()) {
  const event = HealthEvent.decode(message.data);
  console.log(event.workload, event.state);
  message.ack();
}
