/** The nodes of a zone, from the address of each `NAMESPACE/NAME`. */
export const nodesOf = (addresses) => ({
  get: (namespace, name) => addresses[`${namespace}/${name}`] && { address: addresses[`${namespace}/${name}`] },
  hasBelow: (namespace, name) =>
    Object.keys(addresses).some((key) => key.startsWith(`${namespace}/`) && (name === '' || key.endsWith(`.${name}`))),
});
