// The embedded engine admits one process. A sync that waits for Yandex closes it, so that others can use it meanwhile.
import type { ChildProcess } from "node:child_process";
import { SECOND } from "#shared/days/clock";
import { openEmbedded as openHere } from "../embedded.ts";
import type { Engine } from "../engine.ts";
import { type EngineProcess, engineIn } from "./child.ts";
import { whenFree } from "./wait.ts";

/** In real time. */
const IDLE_MS = 3 * SECOND;

interface Sharing {
  /** Starts a process that runs `serveEngine`. */
  startChild(): ChildProcess;
  /** For how long to wait while another process has the engine. */
  patienceMs: number;
  /** Called when such a wait begins. */
  onWait(): void;
}

/** Closes all sessions once no statement has run for a while. Each opens again at its next statement. */
class SharedEngine {
  readonly #sharing: Sharing;
  readonly #sessions = new Map<Engine, Promise<Engine>>();
  /** The first opening is in this process, so that a short sync starts no child. */
  #process: Promise<EngineProcess> | undefined;
  #wasReleased = false;
  #releasing: Promise<unknown> = Promise.resolve();
  #statements = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(sharing: Sharing) {
    this.#sharing = sharing;
  }

  async open(directory: string): Promise<Engine> {
    /** The calls that set the session up, which a reopened one needs again. */
    const setUp: ((session: Engine) => Promise<unknown>)[] = [];
    const reopen = async (): Promise<Engine> => {
      const session = await (await this.#start(directory)).open(directory);
      for (const call of setUp) await call(session);
      return session;
    };
    const enter = (): Promise<Engine> => {
      const session = this.#sessions.get(outer) ?? reopen();
      this.#sessions.set(outer, session);
      return session;
    };
    const run = async <T>(statement: (session: Engine) => Promise<T>): Promise<T> => {
      const end = this.#begin();
      return enter().then(statement).finally(end);
    };
    const kept = async <T>(call: (session: Engine) => Promise<T>): Promise<T> => {
      const answer = await run(call);
      setUp.push(call);
      return answer;
    };
    const begin = (): (() => void) => this.#begin();
    const outer: Engine = {
      answer: (...args) => run((session) => session.answer(...args)),
      insert: (...args) => run((session) => session.insert(...args)),
      set: (...args) => kept((session) => session.set(...args)),
      use: (...args) => kept((session) => session.use(...args)),
      async *stream(...args) {
        const end = begin();
        try {
          yield* (await enter()).stream(...args);
        } finally {
          end();
        }
      },
      close: async () => {
        const session = this.#sessions.get(outer);
        this.#sessions.delete(outer);
        const end = this.#begin();
        await session?.then((open) => open.close()).catch(() => {});
        end();
        await (this.#sessions.size === 0 && this.#statements === 0 ? this.#release() : undefined);
      },
    };
    await run(async () => {}).catch(async (error: unknown) => {
      await outer.close();
      throw error;
    });
    return outer;
  }

  /** Resolves once this process, or its child, has the directory. One session of its own keeps it until the release. */
  #start(directory: string): Promise<EngineProcess> {
    const { startChild, patienceMs, onWait } = this.#sharing;
    this.#process ??= this.#releasing.then(async () => {
      const { open, stop } = this.#wasReleased ? engineIn(startChild()) : { open: openHere, stop: async () => {} };
      const keeper = await whenFree(directory, () => open(directory), patienceMs, onWait).catch(
        async (error: unknown) => {
          await stop();
          throw error;
        },
      );
      return { open, stop: () => keeper.close().finally(stop) };
    });
    return this.#process;
  }

  /** Counts a statement as running until the function that it returns is called. */
  #begin(): () => void {
    this.#statements++;
    clearTimeout(this.#timer);
    return () => {
      if (--this.#statements === 0) this.#timer = setTimeout(() => this.#release(), IDLE_MS).unref();
    };
  }

  #release(): Promise<unknown> {
    const [sessions, process] = [[...this.#sessions.values()], this.#process];
    if (!process) return this.#releasing;
    this.#sessions.clear();
    this.#process = undefined;
    this.#wasReleased = true;
    this.#releasing = Promise.allSettled(sessions.map(async (session) => (await session).close()))
      .then(async () => (await process).stop())
      .catch(() => {});
    return this.#releasing;
  }
}

/** The first of the two functions below that is called decides for the whole process. */
let opener: Pick<SharedEngine, "open"> | undefined;

/** From this call on, this process holds the embedded engine only while it runs statements. */
export function releaseWhenIdle(sharing: Sharing): void {
  opener ??= new SharedEngine(sharing);
}

export function openEmbedded(directory: string): Promise<Engine> {
  opener ??= { open: openHere };
  return opener.open(directory);
}
