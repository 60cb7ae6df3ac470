// The two ways to write to the catalog. A transaction is several times as fast, and fails if the instance has changed
// hands, but may not say why it failed. A plain call carries everything and gives reasons, but has no such guard.
import { isSame } from '@muster/contracts/core';
import type { ConsulClient } from '../consul/client.ts';
import type { HeldNode } from './cache.ts';
import { heldOf, type Held, type Instance, type Node } from './entries.ts';
import type { Plan, Write } from './plan.ts';
import type { Transactions } from './transactions.ts';

/**
 * A transaction drops a check's type, which every pod's has, and all that makes a service a proxy. Nor can it make
 * sure that a node is still empty.
 */
export const fitsTransactions = ({ writes, removesNode }: Plan): boolean =>
  !removesNode &&
  writes.every(({ instances, checksOnly }) => !checksOnly && instances.every(({ check }) => check.Type === undefined));

/** Whether it took effect, in which case `held` shows it. */
export async function transact(txn: Transactions, held: HeldNode, node: Node, instance: Instance): Promise<boolean> {
  const { service, check } = instance;
  const ModifyIndex = held.instances.get(service.ID)?.index ?? 0;
  const results = await txn.run([
    ...(held.node ? [] : [{ Node: { Verb: 'cas', Node: node } }]),
    { Service: { Verb: 'cas', Node: node.Node, Service: { ...service, ModifyIndex } } },
    { Check: { Verb: 'set', Check: { ...check, Node: node.Node } } },
  ]);
  // Consul 1.7 passes over a service that is invalid, and reports success.
  const stored = results?.find((result) => result.Service?.ID === service.ID)?.Service;
  const written = stored && heldOf(stored, [check]);
  if (!written || !isSame(written.service, service)) return false;
  held.node ??= node;
  held.instances.set(service.ID, written);
  return true;
}

/** Whether it took effect, in which case `held` shows it. */
export async function transactRemoval(txn: Transactions, held: HeldNode, name: string, gone: Held): Promise<boolean> {
  const { ID, Service } = gone.service;
  const operation = { Verb: 'delete-cas', Node: name, Service: { ID, Service, ModifyIndex: gone.index } };
  return (await txn.run([{ Service: operation }])) !== undefined && held.instances.delete(ID);
}

export async function register(client: ConsulClient, { node, instances, checksOnly }: Write): Promise<void> {
  for (const { service, check } of instances) {
    await client.put('catalog/register', {
      Node: node.Node,
      Address: node.Address,
      NodeMeta: node.Meta,
      SkipNodeUpdate: true,
      Service: checksOnly ? undefined : service,
      Check: check,
    });
  }
}

/** Without an id, the node goes with all that it has. */
export const deregister = (client: ConsulClient, node: string, id?: string): Promise<void> =>
  client.put('catalog/deregister', { Node: node, ServiceID: id });
