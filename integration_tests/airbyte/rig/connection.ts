import { type Attempt, replicate } from "./attempt.ts";
import { type Choices, type ConfiguredStream, configure } from "./catalog.ts";
import { type Actor, check, discover } from "./commands.ts";
import type { Descriptor } from "./protocol.ts";
import { SavedStates } from "./saved-states.ts";
import { scripted } from "./scripted.ts";

export interface Job {
  id: number;
  succeeded: boolean;
  attempts: Attempt[];
  /** Of all attempts. */
  log: string;
  complaints: string[];
}

interface JobOptions {
  /** Called before each attempt, counted from 0. Aborting the signal that it gives is a hard stop. */
  beforeAttempt?(number: number): AbortSignal | undefined | Promise<AbortSignal | undefined>;
}

/** Airbyte's limits, without the waits between attempts that committed nothing. */
function mayRetry(attempts: Attempt[]): boolean {
  const fruitless = attempts.map(({ committedRecords }) => committedRecords === 0);
  const inAll = fruitless.filter(Boolean).length;
  const inARow = fruitless.length - 1 - fruitless.lastIndexOf(false);
  const configError = attempts.at(-1).failures[0]?.type === "config_error";
  return !configError && inARow < 5 && inAll < 10 && attempts.length - inAll < 20;
}

/** A connection in Airbyte. Its actors and choices may be changed between jobs; its schema stays until it is refreshed. */
export class Connection {
  readonly saved = new SavedStates();
  readonly source: Actor;
  readonly destination: Actor;
  choices: Choices;
  #discovered: Descriptor[] | undefined;
  #lastJobId = 0;
  #lastFailed = false;

  constructor(source: Actor, destination: Actor, choices: Choices = {}) {
    this.source = source;
    this.destination = destination;
    this.choices = choices;
  }

  async refreshSchema(): Promise<void> {
    this.#discovered = await discover(this.source);
  }

  async sync(options: JobOptions = {}): Promise<Job> {
    return this.#job(this.source, await this.#catalog(), options);
  }

  /** No source runs. The destination is told to overwrite, whatever its spec offers, and gets no records. */
  async clear(streams: (name: string) => boolean = () => true): Promise<Job> {
    const catalog = (await this.#catalog())
      .filter(({ stream }) => streams(stream.name))
      .map((entry) => ({ ...entry, sync_mode: "full_refresh", destination_sync_mode: "overwrite" }));
    const connector = scripted({
      read({ files, send }) {
        for (const { stream } of files.state ? catalog : []) {
          const stream_descriptor = { name: stream.name, namespace: stream.namespace };
          send({ type: "STATE", state: { type: "STREAM", stream: { stream_descriptor } } });
        }
      },
    });
    return this.#job({ connector, config: {} }, catalog, {});
  }

  async #catalog(): Promise<ConfiguredStream[]> {
    if (!this.#discovered) await this.refreshSchema();
    return configure(this.#discovered, this.choices);
  }

  async #job(source: Actor, catalog: ConfiguredStream[], { beforeAttempt }: JobOptions): Promise<Job> {
    const { destination, choices, saved } = this;
    const jobId = ++this.#lastJobId;
    const attempts: Attempt[] = [];
    do {
      const number = attempts.length;
      const signal = await beforeAttempt?.(number);
      for (const { stream, sync_mode } of catalog) if (sync_mode === "full_refresh") saved.save(stream, null);
      const refused = this.#lastFailed ? await failedCheck(source, destination) : undefined;
      attempts.push(
        refused ?? (await replicate({ source, destination, catalog, choices, saved, jobId, number, signal })),
      );
      this.#lastFailed = !attempts[number].succeeded;
    } while (this.#lastFailed && mayRetry(attempts));

    const log = attempts.flatMap((attempt) => attempt.log).join("\n");
    const complaints = attempts.flatMap((attempt) => attempt.complaints);
    return { id: jobId, succeeded: !this.#lastFailed, attempts, log, complaints };
  }
}

/** After a failure, Airbyte runs `check` on both sides before it tries again. */
async function failedCheck(source: Actor, destination: Actor): Promise<Attempt | undefined> {
  for (const [origin, actor] of Object.entries({ source, destination })) {
    const { status, message } = await check(actor);
    if (status === "SUCCEEDED") continue;
    const failures = [{ origin, type: "config_error", message }];
    return { succeeded: false, failures, complaints: [], log: [], fromSource: [], stripped: [], committedRecords: 0 };
  }
  return undefined;
}
