// The embedded engine in a child process. A process that reopens the engine leaks threads and descriptors each time.
import type { ChildProcess } from "node:child_process";
import { once } from "node:events";
import * as generalErrors from "#shared/errors";
import { openEmbedded } from "../embedded.ts";
import type { Engine } from "../engine.ts";
import * as warehouseErrors from "../errors.ts";

/** A call of a method. `target` is the id of the call that made the object, or 0 for `openEmbedded` itself. */
interface Request {
  id: number;
  target: number;
  method: string;
  args: unknown[];
}

interface Reply {
  id: number;
  value?: unknown;
  error?: { type: string | undefined; message: string };
}

export interface EngineProcess {
  open(directory: string): Promise<Engine>;
  /** Resolves once the directory is free for other processes. */
  stop(): Promise<void>;
}

/** An error keeps its class on its way to the parent, which goes by it. */
const ERROR_TYPES: Record<string, unknown> = { ...generalErrors, ...warehouseErrors };

/** The whole of the child. It ends with its parent and ignores signals, as an interrupted parent still saves its state. */
export async function serveEngine(): Promise<void> {
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => {});
  const objects = new Map<number, unknown>([[0, { open: openEmbedded }]]);

  async function perform({ id, target, method, args }: Request): Promise<unknown> {
    const object = objects.get(target) as Record<string, (...args: unknown[]) => unknown>;
    const value = await object[method]?.(...args);
    if (method === "close" || method === "return") objects.delete(target);
    if (method !== "open" && method !== "stream") return value;
    objects.set(id, value);
    return id;
  }

  process.on("message", async (request: Request) => {
    const reply: Reply = { id: request.id };
    try {
      reply.value = await perform(request);
    } catch (error) {
      const type = Object.keys(ERROR_TYPES).find((name) => ERROR_TYPES[name] === (error as Error).constructor);
      reply.error = { type, message: generalErrors.messageOf(error) };
    }
    process.send?.(reply, () => {});
  });
  if (process.connected) await once(process, "disconnect");
}

/** The parent's side. `child` runs `serveEngine`, and has a channel with the "advanced" serialization. */
export function engineIn(child: ChildProcess): EngineProcess {
  const pending = new Map<number, (reply: Reply) => void>();
  let lastId = 0;
  const ended = new Promise<void>((resolve) => child.on("exit", () => resolve()).on("error", () => resolve()));
  const death = (id: number): Reply => {
    const message = "The warehouse's engine was killed, perhaps for lack of memory. The next sync goes on from here.";
    return { id, error: { type: "TransientError", message } };
  };
  child.on("message", (reply: Reply) => pending.get(reply.id)?.(reply));
  void ended.then(() => {
    for (const [id, settle] of pending) settle(death(id));
  });

  async function call<T>(target: number, method: string, ...args: unknown[]): Promise<T> {
    const id = ++lastId;
    const { value, error } = await new Promise<Reply>((resolve) => {
      pending.set(id, resolve);
      child.send({ id, target, method, args } satisfies Request, (failure) => failure && resolve(death(id)));
    });
    pending.delete(id);
    if (error) throw new ((ERROR_TYPES[error.type ?? ""] ?? Error) as ErrorConstructor)(error.message);
    return value as T;
  }

  return {
    async open(directory) {
      const session = await call<number>(0, "open", directory);
      return {
        answer: (...args) => call(session, "answer", ...args),
        insert: (...args) => call(session, "insert", ...args),
        set: (...args) => call(session, "set", ...args),
        use: (...args) => call(session, "use", ...args),
        close: () => call(session, "close"),
        async *stream(...args) {
          const chunks = await call<number>(session, "stream", ...args);
          const next = (): Promise<IteratorResult<Uint8Array>> => call(chunks, "next");
          try {
            yield* { [Symbol.asyncIterator]: () => ({ next }) };
          } finally {
            await call(chunks, "return");
          }
        },
      };
    },
    stop() {
      if (child.connected) child.disconnect();
      return ended;
    },
  };
}
