import { describe, expect, it } from 'vitest';
import {
  ago,
  cluster,
  CLUSTER_NAME,
  condition,
  LONG,
  machine,
  machineCheck,
  node,
  NOW,
  plan,
  rule,
  UP,
} from './test/objects.ts';

const annotated = (name, value = '') => ({ metadata: { annotations: { [`cluster.x-k8s.io/${name}`]: value } } });
const nodeless = (age = LONG, status = {}) => ({
  metadata: { creationTimestamp: ago(age) },
  status: { nodeRef: undefined, ...status },
});
const [CONTROL_PLANE_UP, INFRASTRUCTURE_UP] = UP;
const noControlPlane = { conditions: [condition('ControlPlaneInitialized', 'False'), INFRASTRUCTURE_UP] };
const noInfrastructure = { conditions: [CONTROL_PLANE_UP] };
const controlPlane = { labels: { 'cluster.x-k8s.io/control-plane': '' } };
const ready = (status, age = LONG) => [condition('Ready', status, age)];
const failing = (age) => ({ conditions: [condition('InfrastructureReady', 'False', age)] });
const machineRules = { unhealthyMachineConditions: [rule('InfrastructureReady', 'False', 60)] };
const STARTUP_OFF = { nodeStartupTimeoutSeconds: 0 };

/** `reports` are the Node's conditions, or null if there is no such Node. */
function evaluate({ own = {}, reports = ready('True'), home = {}, checks = {}, now = NOW }) {
  const objects = [
    machineCheck({ checks }),
    cluster(home),
    machine('m', own),
    ...(reports ? [node('m', reports)] : []),
  ];
  return plan(objects, now).targets[0];
}

describe.each([
  [
    'healthy',
    {
      'has a Node that no rule matches': {},
      'has a Node without the condition': { reports: [] },
      'has a Node that fails while the infrastructure is not ready': {
        reports: ready('False'),
        home: noInfrastructure,
      },
      'fails a rule of its own while the infrastructure is not ready': {
        own: { status: failing(LONG) },
        checks: machineRules,
        home: noInfrastructure,
      },
      'has a deprecated failure in v1beta2': {
        own: { status: { deprecated: { v1beta1: { failureReason: 'CreateError' } } } },
      },
      'fails a rule only in the old style': {
        own: { version: 'v1beta1', status: { ...failing(LONG), v1beta2: { conditions: [] } } },
        checks: machineRules,
      },
      'fails a rule only under deprecated': {
        own: { status: { deprecated: { v1beta1: failing(LONG) } } },
        checks: machineRules,
      },
    },
  ],
  [
    'pending',
    {
      'has a Node that has matched a rule for exactly its timeout': { reports: ready('False', 300) },
      'has a Node that has just gone from Unknown to False': { reports: ready('False', 1) },
      'has waited for a Node for exactly the startup timeout': { own: nodeless(600) },
      'waits for a Node, and whose control plane came late': {
        own: nodeless(),
        home: { conditions: [condition('ControlPlaneInitialized', 'True', 599), INFRASTRUCTURE_UP] },
      },
      "waits for a Node, and whose cluster's infrastructure came late": {
        own: nodeless(),
        home: { conditions: [CONTROL_PLANE_UP, condition('InfrastructureReady', 'True', 599)] },
      },
      'waits for a Node, and whose own infrastructure came late': {
        own: nodeless(LONG, { conditions: [condition('InfrastructureReady', 'True', 599)] }),
      },
      'waits for a Node in v1alpha3, and was updated lately': {
        own: { version: 'v1alpha3', ...nodeless(LONG, { lastUpdated: ago(599) }) },
      },
      'has only just failed a rule of its own': { own: { status: failing(60) }, checks: machineRules },
    },
  ],
  [
    'unhealthy',
    {
      'has a Node that has matched a rule for a moment too long': { reports: ready('False', 300), now: NOW + 1 },
      'has a Node that matches the second rule': { reports: ready('Unknown') },
      'has an expired rule behind a pending one': {
        reports: [...ready('False', 1), condition('DiskPressure', 'True', 11)],
        checks: { unhealthyNodeConditions: [rule('Ready', 'False'), rule('DiskPressure', 'True', 10)] },
      },
      'has lost its Node, with no rules and no startup timeout': {
        reports: null,
        checks: { unhealthyNodeConditions: undefined, ...STARTUP_OFF },
      },
      'has waited for a Node for a moment too long': { own: nodeless(600), now: NOW + 1 },
      'waits for a Node, and whose own infrastructure has lately failed': { own: nodeless(LONG, failing(1)) },
      'is annotated for repair': { own: annotated('remediate-machine', 'false') },
      'is annotated for repair before its cluster is up': {
        own: annotated('remediate-machine'),
        home: { conditions: [] },
      },
      'has a failureReason in v1beta1': {
        own: { version: 'v1beta1', status: { failureReason: 'CreateError' } },
        home: noInfrastructure,
      },
      'has a failureMessage in v1alpha4': { own: { version: 'v1alpha4', status: { failureMessage: 'no quota' } } },
      'is of a control plane that never came up': { own: controlPlane, home: noControlPlane },
      'fails a rule of its own, with a good Node': { own: { status: failing(61) }, checks: machineRules },
      'fails a rule of its own, with no Node yet': { own: nodeless(1, failing(61)), checks: machineRules },
      'fails a rule of its own in the old style alone': {
        own: { version: 'v1beta1', status: failing(61) },
        checks: machineRules,
      },
      'is pending by its own rule and unhealthy by its Node': {
        own: { status: failing(1) },
        checks: machineRules,
        reports: ready('False'),
      },
      'has a failing Node in a cluster that is up in the new style': {
        reports: ready('False'),
        home: { version: 'v1beta1', status: { conditions: [], v1beta2: { conditions: UP } } },
      },
      'has a failing Node in v1alpha3, which does not wait for the cluster': {
        own: { version: 'v1alpha3' },
        reports: ready('False'),
        home: { version: 'v1alpha3', conditions: [] },
      },
    },
  ],
  [
    'unsettled',
    {
      'waits for a Node with the startup timeout off': { own: nodeless(), checks: STARTUP_OFF },
      'waits for a Node while the control plane is slow': { own: nodeless(), home: noControlPlane },
      'has a Node that is not read before the control plane is up': { home: noControlPlane },
      'has lost its Node while the infrastructure is not ready': { reports: null, home: noInfrastructure },
      'is of the control plane while the infrastructure is not ready': {
        own: { ...nodeless(), ...controlPlane },
        home: { conditions: [] },
      },
      'is being deleted': { own: { metadata: { deletionTimestamp: ago(1) } } },
    },
  ],
  [
    'excluded',
    {
      'is annotated to be skipped': { own: annotated('skip-remediation', 'false'), reports: null },
      'is paused': { own: annotated('paused'), reports: null },
      'is annotated to be skipped and repaired': {
        own: {
          metadata: {
            annotations: { 'cluster.x-k8s.io/skip-remediation': '', 'cluster.x-k8s.io/remediate-machine': '' },
          },
        },
      },
    },
  ],
])('a Machine is %s', (standing, rows) => {
  it.each(Object.entries(rows))('if it %s', (_name, facts) => {
    expect(evaluate(facts)).toMatchObject({ standing, remediate: standing === 'unhealthy' });
  });
});

it('is due at the earliest of its deadlines, however far off', () => {
  const reports = [...ready('False', 100), condition('DiskPressure', 'True', 200)];
  const unhealthyNodeConditions = [rule('Ready', 'False', 9000), rule('DiskPressure', 'True', 7400)];
  expect(evaluate({ reports, checks: { unhealthyNodeConditions } }).dueAt).toBe(ago(-7200));
});

it("is blamed for its own rule before its Node's", () => {
  const facts = { own: { status: failing(61) }, checks: machineRules };
  for (const reports of [ready('False'), null]) {
    expect(evaluate({ ...facts, reports }).message).toMatch(/^machine\/InfrastructureReady is False/);
  }
});

describe('the targets', () => {
  const machines = [
    machine('red', { labels: { colour: 'red' } }),
    machine('blue', { labels: { colour: 'blue' } }),
    machine('plain'),
    machine('other-pool', { labels: { pool: 'b', colour: 'red' } }),
    machine('other-namespace', { labels: { colour: 'red' }, metadata: { namespace: 'far' } }),
    machine('other-cluster', { labels: { colour: 'red', [CLUSTER_NAME]: 'test' } }),
    machine('unlabelled', { labels: { [CLUSTER_NAME]: undefined }, spec: { clusterName: 'prod' } }),
    machine('skipped', annotated('skip-remediation')),
  ];

  it.each([
    [{ operator: 'In', values: ['red'] }, ['red']],
    [{ operator: 'NotIn', values: ['red'] }, ['blue', 'plain']],
    [{ operator: 'Exists' }, ['blue', 'red']],
    [{ operator: 'DoesNotExist' }, ['plain']],
  ])("are the Machines of the check's namespace and cluster that meet %j", (requirement, unhealthy) => {
    const selector = { matchLabels: { pool: 'a' }, matchExpressions: [{ key: 'colour', ...requirement }] };
    const objects = [machineCheck({ spec: { selector } }), cluster(), cluster({ name: 'test' }), ...machines];
    expect(plan([...objects, node('stray', [], { labels: { pool: 'a', [CLUSTER_NAME]: 'prod' } })])).toMatchObject({
      expected: unhealthy.length,
      unhealthy,
    });
  });

  const twoClusters = ['prod', 'test'].flatMap((name) => [
    machineCheck({ name, spec: { clusterName: name } }),
    cluster({ name }),
    machine(`${name}-1`, { labels: { [CLUSTER_NAME]: name }, status: { nodeRef: { name: 'n' } } }),
  ]);
  const nodeOf = (name, status, namespace = 'default') =>
    node('n', ready(status), {
      annotations: { [CLUSTER_NAME]: name, 'cluster.x-k8s.io/cluster-namespace': namespace },
    });

  it('keep to the Nodes of their own cluster', () => {
    const { summaries, problems } = plan([
      ...twoClusters,
      nodeOf('prod', 'False', 'far'),
      nodeOf('test', 'False'),
      nodeOf('prod', 'True'),
    ]);
    expect(summaries.map(({ remediate }) => remediate)).toEqual([[], ['test-1']]);
    expect(problems).toEqual([]);
  });

  it.each([
    ['a Node that two clusters claim', [node('n')], /names a Node that another cluster has too/],
    ['a cluster with no Nodes', [nodeOf('prod', 'True')], /no Node of the Cluster default\/test is given/],
    [
      'Nodes that cannot be told apart',
      [nodeOf('prod', 'True'), node('n'), node('n')],
      /a Node of this name is already at/,
    ],
  ])('come with a word on %s', (_name, nodes, problem) => {
    expect(plan([...twoClusters, ...nodes]).problems).toEqual([expect.stringMatching(problem)]);
  });
});
