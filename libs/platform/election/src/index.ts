export { isRetired, lapseOf } from './lapse.ts';
export { lead, type Term } from './lead.ts';
export { Leaders, type Leadership } from './leaders.ts';
export { peerSettings, type Peer } from './peer.ts';
