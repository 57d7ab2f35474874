import type { Runtime } from "../protocol/runtime.ts";
import type { Context } from "./source.ts";

export function contextOf({ output, clock, silenceMs, commons = new Map() }: Runtime): Context {
  return {
    clock,
    log: output,
    silenceMs,
    share<T>(key: string, create: () => T): T {
      if (!commons.has(key)) commons.set(key, create());
      return commons.get(key) as T;
    },
  };
}
