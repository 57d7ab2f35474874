import { systemClock } from "#shared/days/clock";
import { romi } from "./program.ts";

const { stdout, stderr, env } = process;
// A reader that has gone, such as a closed terminal, must not end a sync half-way.
for (const stream of [stdout, stderr]) stream.on("error", () => {});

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

// An interrupted source may still be asleep or on a call, and nothing waits for it.
await Promise.all([stdout, stderr].map((stream) => new Promise((resolve) => stream.write("", resolve))));
process.exit(exitCode);
