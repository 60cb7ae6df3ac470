import { describe, expect, it } from 'vitest';
import { withAdopted } from './adoption.ts';
import { heldOf } from './entries.ts';
import { proxyServiceOf } from './proxy.ts';
import { withTransparency } from './transparency.ts';

const Meta = { 'k8s-namespace': 'shop', 'k8s-service-name': 'web', 'pod-uid': 'u1', 'managed-by': 'muster' };
const wanted = proxyServiceOf({ ID: 'web-0-web', Service: 'web', Port: 8080, Tags: [], Meta }, {});
const TaggedAddresses = { virtual: { Address: 'fd00::9', Port: 80 } };
const Expose = { Paths: [{ ListenerPort: 20_400, LocalPathPort: 8080, Path: '/ready' }] };
const held = (stored) => heldOf(stored, []).service;

describe("a proxy of consul-k8s's", () => {
  const Proxy = {
    Mode: 'transparent',
    Expose,
    MeshGateway: { Mode: 'local' },
    Config: { envoy_prometheus_bind_addr: ':20200' },
  };
  const extras = { Port: 20_001, TaggedAddresses, Locality: { Region: 'eu' }, Proxy: { ...wanted.Proxy, ...Proxy } };
  const theirs = held({ ...wanted, ...extras, Meta: { ...Meta, 'managed-by': 'consul-k8s-endpoints-controller' } });
  const adopted = withAdopted(wanted, theirs);

  it('keeps all that it had, and is then at rest', () => {
    expect(adopted).toMatchObject({ Port: 20_001, TaggedAddresses, Locality: { Region: 'eu' }, Meta, Proxy });
    expect(withAdopted(wanted, held(adopted))).toEqual(held(adopted));
  });

  it('leaves nothing to a new pod of the same name', () => {
    const successor = { ...wanted, Meta: { ...Meta, 'pod-uid': 'u2' } };
    expect([theirs, adopted].map((each) => withAdopted(successor, each))).toEqual([successor, successor]);
  });
});

it('registers a transparent proxy, which is at rest with what Consul adds', () => {
  const service = withTransparency(wanted, {
    isTransparent: true,
    virtualAddress: 'fd00::9:80',
    exposedPaths: '20400:8080:/ready',
  });
  expect(service).toMatchObject({ TaggedAddresses, Proxy: { Mode: 'transparent', Expose } });
  const stored = {
    ...service,
    TaggedAddresses: { ...TaggedAddresses, 'consul-virtual': { Address: '240.0.0.1', Port: 20_000 } },
    Proxy: { ...service.Proxy, MeshGateway: {}, TransparentProxy: {}, AccessLogs: {} },
  };
  expect(held(stored)).toEqual(service);
});
