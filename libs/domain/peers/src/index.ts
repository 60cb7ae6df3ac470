export { evaluateAdvertised, PEER_PORT, splitAddress } from './addresses.ts';
export { BUS_PING_MS, PeerGraph, WATCHERS_NEEDED, type Host } from './graph.ts';
export { Watcher, type PeerView } from './watcher.ts';
