import { PassThrough, Writable } from "node:stream";
import { clickhouseRomi } from "#destination/destination";
import type { Clock } from "#shared/days/clock";
import type { SelectedStream } from "#shared/protocol/catalog";
import type { Message } from "#shared/protocol/messages";
import { Output } from "#shared/protocol/output";
import type { Runtime } from "#shared/protocol/runtime";
import { parseSavedState } from "#shared/protocol/saved-state";
import type { SourceConnector } from "#shared/source/connector";

export interface Outcome {
  ok: boolean;
  /** All but RECORD: first the source's messages, then the destination's. */
  messages: Message[];
  /** The texts of LOG messages, and of TRACE errors. */
  logs: string[];
  errors: string[];
}

export interface SyncOptions extends Pick<Runtime, "jobId" | "silenceMs" | "sharedValues"> {
  catalog?: SelectedStream[];
  /** Stands between source and destination, to cut or change what passes. */
  through?(chunks: AsyncIterable<Buffer>): AsyncIterable<Buffer>;
}

export interface Connection {
  /** The last echoed `stream_state` of each stream. Clear it to lose the state. */
  state: Map<string, unknown>;
  /** One run. `overrides` change the source's config for this run only. */
  sync(overrides?: Record<string, unknown>, options?: SyncOptions): Promise<Outcome>;
}

/** A stream that keeps the messages written to it, and passes all bytes on to `next`. */
export function recorder(next?: Writable): { stream: Writable; messages: Message[] } {
  const messages: Message[] = [];
  const stream = new Writable({
    write(chunk: Buffer, _, done) {
      // Each write is whole lines, and either all of them are records or none.
      if (!chunk.toString("utf8", 0, 16).includes('"RECORD"')) {
        for (const line of chunk.toString().split("\n")) if (line) messages.push(JSON.parse(line));
      }
      if (!next) return done();
      const closed = (): void => done(new Error("the reader has gone"));
      if (next.destroyed) return closed();
      if (next.write(Buffer.from(chunk))) return done();
      next.once("close", closed).once("drain", () => {
        next.off("close", closed);
        done();
      });
    },
  });
  return { stream, messages };
}

export function outcomeOf(ok: boolean, messages: Message[]): Outcome {
  return {
    ok,
    messages,
    logs: messages.flatMap((message) => (message.type === "LOG" ? message.log.message : [])),
    errors: messages.flatMap((each) =>
      each.type === "TRACE" && each.trace.type === "ERROR" ? each.trace.error.message : [],
    ),
  };
}

/** A real source piped into the real destination, in this process. */
export function connection(parts: {
  source: SourceConnector;
  config: Record<string, unknown>;
  warehouse: { config: unknown };
  clock: Clock;
}): Connection {
  const { source, config, warehouse, clock } = parts;
  const state = new Map<string, unknown>();
  return {
    state,
    async sync(overrides = {}, { catalog, through = (chunks) => chunks, ...runtime } = {}) {
      const pipe = new PassThrough();
      const [read, written] = [recorder(pipe), recorder()];
      const results = await Promise.all([
        source
          .read(
            { config: { ...config, ...overrides }, catalog, state: new Map(state) },
            { ...runtime, clock, output: new Output(read.stream, clock) },
          )
          .finally(() => read.stream.end(() => pipe.end())),
        clickhouseRomi
          .write(
            { config: warehouse.config, catalog },
            { ...runtime, clock, output: new Output(written.stream, clock) },
            through(pipe),
          )
          .finally(() => pipe.destroy()),
      ]);
      for (const [stream, saved] of parseSavedState(written.messages)) state.set(stream, saved);
      return outcomeOf(results.every(Boolean), [...read.messages, ...written.messages]);
    },
  };
}
