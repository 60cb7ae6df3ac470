import type { Clock } from '@muster/platform/runtime';
import { Alarm } from './alarm.ts';
import { hear, isSettled, review, REVIEW_EVERY_MS, startWording, type Wording } from './wording.ts';

/** Keeps the message of one verdict current, for as long as its status holds. */
export class Reason {
  readonly #alarm: Alarm;
  #wording: Wording;
  #reviewedAt: number;
  #isDue = false;

  constructor(
    private readonly clock: Clock,
    message: string,
    private readonly onChange: (message: string) => void,
  ) {
    this.#alarm = new Alarm(clock);
    this.#wording = startWording(message);
    this.#reviewedAt = clock.monotonic();
  }

  hear(message: string): void {
    this.#wording = hear(this.#wording, message);
    if (this.#isDue || isSettled(this.#wording)) return;
    this.#isDue = true;
    this.#alarm.set(this.#reviewedAt + REVIEW_EVERY_MS, () => this.#review());
  }

  stop(): void {
    this.#alarm.clear();
  }

  #review(): void {
    const { told } = this.#wording;
    this.#isDue = false;
    this.#reviewedAt = this.clock.monotonic();
    this.#wording = review(this.#wording);
    if (this.#wording.told !== told) this.onChange(this.#wording.told);
  }
}
