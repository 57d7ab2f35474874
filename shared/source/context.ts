import type { Runtime } from "../protocol/runtime.ts";
import type { Context } from "./source.ts";

export function contextOf({ output, clock, silenceMs, sharedValues = new Map() }: Runtime): Context {
  return {
    clock,
    log: output,
    silenceMs,
    share<T>(key: string, create: () => T): T {
      if (!sharedValues.has(key)) sharedValues.set(key, create());
      return sharedValues.get(key) as T;
    },
  };
}
