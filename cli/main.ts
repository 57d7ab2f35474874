import { setImmediate } from "node:timers/promises";
import { systemClock } from "#shared/days/clock";
import { EXIT } from "./exit-codes.ts";
import { romi } from "./program.ts";

const { stdout, stderr, env } = process;
let outputError: Error | undefined;
// An output that fails must not end a sync half-way, so it only decides the exit code.
// EPIPE is no failure: as with `romi report | head`, the reader has all that it wants.
for (const stream of [stdout, stderr]) {
  stream.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code !== "EPIPE") outputError ??= error;
  });
}

const exitCode = await romi(process.argv.slice(2), {
  get stdin() {
    return process.stdin;
  },
  stdout,
  stderr,
  env,
  cwd: process.cwd(),
  clock: systemClock,
  catchInterrupt() {
    const interrupt = new AbortController();
    // Once only, so that a second Ctrl-C ends the process at once.
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.once(signal, () => interrupt.abort());
    return interrupt.signal;
  },
});

await Promise.all([stdout, stderr].map((stream) => new Promise((resolve) => stream.write("", resolve))));
// A stream reports its error one turn of the event loop after the write.
await setImmediate();
if (outputError) stderr.write(`✗ The output is incomplete: ${outputError.message}. Write it to another place.\n`);
// An interrupted source may still be asleep or on a call, and would keep the process alive.
process.exit(exitCode || (outputError ? EXIT.failed : EXIT.ok));
