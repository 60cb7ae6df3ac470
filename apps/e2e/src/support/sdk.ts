import { startFleet } from './fleet.ts';
import { MUSTER_BIN } from './muster.ts';

/** The bundle that users get. */
export const { Muster, MusterError } = await import(MUSTER_BIN.replace(/muster\.js$/, 'sdk.js'));

/** A fleet with credentials, and a client for each role. All but the admin's are limited to the default namespace. */
export async function startSdkFleet() {
  const services = ['registration', 'health-aggregation', 'membership', 'gateway'];
  const fleet = await startFleet({ secured: true, services });
  const tokens = { admin: fleet.env.MUSTER_TOKEN };
  for (const role of ['agent', 'reader', 'operator']) {
    tokens[role] = (await fleet.client().createToken({ role, namespaces: ['default'] })).token;
  }
  const subscriptions = ['audit', 'foreign', 'everything', 'plain'];
  tokens.worker = (await fleet.client().createToken({ role: 'reader', namespaces: ['default'], subscriptions })).token;
  const as = (role) =>
    new Muster({ url: fleet.url, natsUrl: fleet.nats.url, ca: fleet.secrets.ca, token: tokens[role] });
  return { fleet, tokens, as };
}
