import { setFlagsFromString } from "node:v8";

/**
 * The settings of V8 that keep a source under 200 MB. They hold for the whole process, so only a source's `main.ts` sets
 * them. In `romi`, whose heap is larger, they would cost a fifth of the time.
 */
const HEAP_LIMITS = {
  // With very many ads, Direct's discarded tag templates would grow the heap to four times what is in use.
  old: "--heap-growing-percent=30",
  // In Metrica's long joins V8 would grow its young heap by tens of megabytes, and free a download's buffers ever later.
  young: "--semi-space-growth-factor=1",
};

export function limitHeap(...parts: (keyof typeof HEAP_LIMITS)[]): void {
  for (const part of parts) setFlagsFromString(HEAP_LIMITS[part]);
}
