import { messageOf } from '@muster/contracts/core';
import type { Scope } from '@muster/platform/runtime';
import type { Archive } from '../archive.ts';
import type { View } from '../settle.ts';

/** What a part adds to a run. */
export interface Running {
  /** The states of its own workloads, between the rounds. */
  truth?(): (readonly [string, string])[];
  /** Makes changes for as long as a round lasts. */
  change?(round: Scope, isDrill: boolean): void;
  /** Its step of the drill, before any service is killed. */
  drill?(): Promise<void>;
  /** Those that must come to agree after each round. */
  readonly views?: Readonly<Record<string, View>>;
  /** What it depends on outside Muster, for a fault to kill. */
  readonly apiServer?: { kill(): Promise<void>; start(): Promise<void> };
}

/** Compares the addresses that an output gives for each service with those that are routable. */
export const outputView =
  (archive: Archive, services: readonly string[], ask: (service: string) => Promise<string[]> | string[]): View =>
  async () => {
    const differences = async (service: string): Promise<string[]> => {
      const [given, routable] = [await ask(service), archive.routable(service)];
      return [
        ...given.filter((each) => !routable.includes(each)).map((each) => `${service} has ${each}`),
        ...routable.filter((each) => !given.includes(each)).map((each) => `${service} lacks ${each}`),
      ];
    };
    return (await Promise.all(services.map((name) => differences(name).catch(messageOf)))).flat();
  };
