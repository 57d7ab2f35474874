/** A source that sends nothing for this long, in real time, is waiting for Yandex. */
const SILENCE_MS = 200;

export type Idle = <T>(wait: Promise<T>) => Promise<T>;

/**
 * Bounds how many connections move data at once. A connection gives its slot up when it falls silent, whatever it waits
 * for. So one that waits for Yandex holds nobody up, and slots can't deadlock with a token's own limits.
 */
export class Slots {
  #free: number;
  /** Connections whose wait has ended may have a download open, so they go before those that have yet to start. */
  readonly #returning: (() => void)[] = [];
  readonly #starting: (() => void)[] = [];

  constructor(count: number) {
    this.#free = count;
  }

  /** Runs `work` in a slot. It wraps each of its waits in `idle`. */
  async run<T>(work: (idle: Idle) => Promise<T>): Promise<T> {
    await this.#take(this.#starting);
    try {
      return await work((wait) => this.#idle(wait));
    } finally {
      this.#give();
    }
  }

  async #idle<T>(wait: Promise<T>): Promise<T> {
    let given = false;
    const timer = setTimeout(() => {
      given = true;
      this.#give();
    }, SILENCE_MS);
    try {
      return await wait;
    } finally {
      clearTimeout(timer);
      if (given) await this.#take(this.#returning);
    }
  }

  async #take(queue: (() => void)[]): Promise<void> {
    if (this.#free > 0) this.#free--;
    else await new Promise<void>((resolve) => queue.push(resolve));
  }

  #give(): void {
    const next = this.#returning.shift() ?? this.#starting.shift();
    if (next) next();
    else this.#free++;
  }
}
