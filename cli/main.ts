import { setImmediate } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { systemClock } from "#shared/days/clock";
import { EXIT } from "./exit-codes.ts";
import { ENGINE_CHILD } from "./host.ts";
import { romi } from "./program.ts";
import { spooled } from "./terminal/spool.ts";

const { stderr, env } = process;
const args = process.argv.slice(2);

if (args[0] === ENGINE_CHILD) {
  await (await import("#destination/index")).serveEngine();
  process.exit();
}

let outputError: Error | undefined;
const stdout = process.stdout.isTTY ? process.stdout : spooled(process.stdout);
// An output that fails must not end a sync half-way, so it only decides the exit code.
// EPIPE is no failure: as with `romi report | head`, the reader has all that it wants.
for (const stream of [process.stdout, stdout, stderr]) {
  stream.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code !== "EPIPE") outputError ??= error;
  });
}

const exitCode = await romi(args, {
  get stdin() {
    return process.stdin;
  },
  stdout,
  stderr,
  env,
  cwd: process.cwd(),
  clock: systemClock,
  executable: fileURLToPath(import.meta.url),
  catchInterrupt() {
    const interrupt = new AbortController();
    // Once only, so that a second Ctrl-C ends the process at once.
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.once(signal, () => interrupt.abort());
    return interrupt.signal;
  },
});

await new Promise<unknown>((resolve) =>
  process.stdout.isTTY ? stdout.write("", resolve) : stdout.end(() => resolve(0)),
);
await new Promise((resolve) => stderr.write("", resolve));
// A stream reports its error one turn of the event loop after the write.
await setImmediate();
if (outputError) stderr.write(`✗ The output is incomplete: ${outputError.message}. Write it to another place.\n`);
// An interrupted source may still be asleep or on a call, and would keep the process alive.
process.exit(exitCode || (outputError ? EXIT.failed : EXIT.ok));
