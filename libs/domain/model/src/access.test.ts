import { expect, it } from 'vitest';
import { ANYONE, requireRole, requireUseOf } from './access.ts';

const mesh = { namespace: 'edge', name: 'prod' };
const operator = { name: 'team-a', role: 'operator', namespaces: ['shop'], meshes: [] };

it.each([
  { name: 'anyone, without credentials', caller: ANYONE },
  { name: 'an operator of every namespace', caller: { ...operator, namespaces: [] } },
  { name: "an operator of the mesh's namespace", caller: { ...operator, namespaces: ['edge'] } },
  { name: 'an operator who was given the mesh', caller: { ...operator, meshes: ['edge/prod'] } },
])('$name may use a mesh', ({ caller }) => {
  expect(() => requireUseOf(mesh, caller)).not.toThrow();
});

it.each([
  { name: 'an operator of another namespace', caller: operator },
  { name: 'an operator who was given a mesh of another name', caller: { ...operator, meshes: ['edge/test'] } },
  { name: 'a reader', caller: { ...operator, role: 'reader', namespaces: [], meshes: ['edge/prod'] } },
  { name: 'an agent', caller: { ...operator, role: 'agent', namespaces: ['edge'] } },
])('$name may not', ({ caller }) => {
  expect(() => requireUseOf(mesh, caller)).toThrow('team-a may not use the mesh edge/prod');
});

it("keeps an admin's deed from every other role", () => {
  expect(() => requireRole('admin', 'write a Webhook', ANYONE)).not.toThrow();
  for (const role of ['agent', 'reader', 'operator']) {
    expect(() => requireRole('admin', 'write a Webhook', { ...ANYONE, role })).toThrow('may not write a Webhook');
  }
});
