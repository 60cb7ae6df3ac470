import { credentials } from '@grpc/grpc-js';
import { reservePort } from '@muster/testing/lab';
import { FLEET_NAMESPACE } from '../history.ts';
import { keepRunning } from '../until.ts';
import type { World } from '../world.ts';
import { outputView, type Running } from './part.ts';

const TYPE = 'type.googleapis.com/envoy.config.endpoint.v3.ClusterLoadAssignment';

interface Assignment {
  cluster_name: string;
  endpoints: { lb_endpoints: { endpoint: { address: { socket_address: { address: string } } } }[] }[];
}

const hostOf = (service: string): string => `${service}.${FLEET_NAMESPACE}.muster`;

export const endpointsRequest = (services: readonly string[], token: string | undefined): object => ({
  node: { metadata: { fields: token === undefined ? {} : { token: { stringValue: token } } } },
  type_url: TYPE,
  resource_names: services.map(hostOf),
});

/** One client follows every service's endpoints. */
export async function startXds(world: World): Promise<Running> {
  const { scope, services, crowd, archive, secrets } = world;
  const port = await reservePort();
  await services.start('xds', { replicas: 1, flags: ['--xds-port', String(port)] });
  const { envoyType, openXds } = await import('@muster/testing/xds');
  const wanted = endpointsRequest(crowd.services, (await services.createToken('reader'))?.token);
  const security = secrets && credentials.createSsl(Buffer.from(secrets.ca));
  const addresses = new Map<string, string[]>();

  function take({ value }: Readonly<{ value: Buffer }>): void {
    const { cluster_name: name, endpoints } = envoyType(TYPE).decode(value) as unknown as Assignment;
    const all = endpoints.flatMap((group) => group.lb_endpoints);
    addresses.set(
      name,
      all.map(({ endpoint }) => endpoint.address.socket_address.address),
    );
  }

  keepRunning(world, async () => {
    const connection = scope.child();
    const stream = openXds(
      connection,
      `localhost:${port}`,
      ({ resources, nonce }) => {
        resources.forEach(take);
        stream.request({ ...wanted, response_nonce: nonce });
      },
      security,
    );
    stream.request(wanted);
    await stream.ended;
    await connection.end();
  });
  return { views: { xds: outputView(archive, crowd.services, (name) => addresses.get(hostOf(name)) ?? []) } };
}
