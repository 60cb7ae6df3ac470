import { holdFreePort } from '@muster/platform/runtime';

/** A port on loopback that no other test is given. While no server listens on it, connections are refused. */
export const reservePort = (): Promise<number> => holdFreePort('127.0.0.1');

export const reservePorts = (count: number): Promise<number[]> =>
  Promise.all(Array.from({ length: count }, reservePort));
