import { messageOf, systemCodeOf } from '@muster/contracts/core';
import { ADMIN_USER } from '@muster/platform/credentials';
import { connectionOptions, missingRight, UPGRADE_CURE, type Credentials } from '@muster/platform/nats';
import { connect, errors, type NatsConnection } from '@nats-io/transport-node';
import { failing, ok, unknown, warning, type Finding } from './finding.ts';
import { surveyLeases, surveyReplicas, surveyRoom, surveyServers, surveyStreams, type ServerFacts } from './survey.ts';
import { evaluateRoom, evaluateServices, evaluateStore, evaluateSync, evaluateVersion } from './verdicts.ts';

const ADMIN_FILE = `${ADMIN_USER}/credentials.json`;
const GIVE_FILE = `give --credentials the ${ADMIN_FILE} that "muster init" wrote for this NATS`;

const notChecked = (checks: readonly string[], cause: string): Finding[] =>
  checks.map((check) => unknown(check, 'not checked', `see to "${cause}" first`));

/** What needs a connection. */
const BEYOND_LOGIN = ['nats-version', 'nats-sync', 'store', 'services'];

function explainRefusal(error: unknown, address: string, login: Credentials | undefined): Finding[] {
  const refused = (message: string): Finding[] => [
    ok('nats', `answers at ${address}`),
    failing('credentials', message, GIVE_FILE),
    ...notChecked(BEYOND_LOGIN, 'credentials'),
  ];
  const unreachable = (message: string, cure: string): Finding[] => [
    failing('nats', message, cure),
    ...notChecked(['credentials', ...BEYOND_LOGIN], 'nats'),
  ];
  const code = systemCodeOf(error) ?? '';
  if (code === 'ERR_TLS_CERT_ALTNAME_INVALID') {
    return unreachable(`the certificate of ${address} is for other names`, 'use one of the --hosts of "muster init"');
  }
  if (error instanceof errors.AuthorizationError) return refused(`NATS ${login ? 'refuses them' : 'needs some'}`);
  if (/CERT|UNABLE_TO_VERIFY/.test(code))
    return refused(`the certificate of NATS is not trusted (${messageOf(error)})`);
  if (error instanceof errors.ConnectionError && error.message.includes("'tls'")) {
    return unreachable(`${address} has no TLS`, 'for "muster dev", leave out --credentials and write nats://');
  }
  const cure = 'start it, as "muster dev" does, or set MUSTER_NATS_URL to where it runs';
  return unreachable(`cannot connect to ${address}: ${messageOf(error) || code}`, cure);
}

function evaluateLogin({ info }: NatsConnection, login: Credentials | undefined): Finding {
  if (info?.auth_required) return ok('credentials', `NATS accepts them, ${login?.ca ? 'over' : 'without'} TLS`);
  if (/^(127\.|::1$|localhost$)/.test(info?.host ?? '')) return ok('credentials', 'NATS needs none, on loopback only');
  const message = 'NATS lets in anyone who can reach it, and listens beyond loopback';
  return warning('credentials', message, 'run it with the nats.conf from "muster init"');
}

async function examineStore(
  connection: NatsConnection,
  servers: readonly ServerFacts[],
  replicas: readonly string[] | undefined,
): Promise<Finding[]> {
  const { cluster, jetstream, auth_required: hasCredentials = false } = connection.info ?? {};
  const broken = (message: string, cure: string): Finding[] => [
    failing('store', message, cure),
    ...notChecked(['services'], 'store'),
  ];
  if (!jetstream) return broken('NATS runs without JetStream', 'start it with --jetstream and --store_dir');
  try {
    const [streams, room] = await Promise.all([surveyStreams(connection), surveyRoom(connection)]);
    const [store, lack] = [evaluateStore(streams, Boolean(cluster)), evaluateRoom(room, servers)];
    // No service can lead, which is not their fault.
    if (lack?.status === 'failing') return [lack, ...notChecked(['services'], 'store')];
    const leases = await surveyLeases(connection, replicas ?? []);
    const services = replicas
      ? evaluateServices({ replicas, leases, hasCredentials })
      : [unknown('services', 'NATS does not list its clients to this user', GIVE_FILE)];
    return [store.status === 'ok' ? (lack ?? store) : store, ...services];
  } catch (error) {
    if (missingRight(error) !== undefined)
      return broken('nats.conf lacks rights that this release needs', UPGRADE_CURE);
    return broken(`JetStream does not answer (${messageOf(error)})`, 'see that most NATS servers run, and their logs');
  }
}

/** Looks at NATS, the store and the services that are connected to it. It writes nothing. */
export async function examineBus(url: string, login: Credentials | undefined): Promise<Finding[]> {
  if (login && login.user !== ADMIN_USER) {
    const wrong = failing('credentials', `the file is for ${login.user}`, `name ${ADMIN_FILE}`);
    return [wrong, ...notChecked(['nats', ...BEYOND_LOGIN], 'credentials')];
  }
  const address = url.replace(/\/\/[^,]*@/g, '//');
  const options = connectionOptions({ url, identity: { namespace: '', name: ADMIN_USER }, login, ca: login?.ca });
  let connection: NatsConnection;
  try {
    connection = await connect({ ...options, reconnect: false });
  } catch (error) {
    return explainRefusal(error, address, login);
  }
  try {
    const access = [ok('nats', `answers at ${address}`), evaluateLogin(connection, login)];
    const [servers, replicas] = await Promise.all([surveyServers(connection), surveyReplicas(connection)]);
    return [
      ...access,
      evaluateVersion(servers),
      evaluateSync(servers),
      ...(await examineStore(connection, servers, replicas)),
    ];
  } finally {
    await connection.close();
  }
}
