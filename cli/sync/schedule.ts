// `romi sync --schedule`. Each sync is a child process, so it reads romi.yaml anew and leaks nothing into the next.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { Cron } from "croner";
import { type Clock, DAY, MINUTE } from "#shared/days/clock";
import { ConfigError, messageOf } from "#shared/errors";
import { EXIT, type ExitCode } from "../exit-codes.ts";
import type { Host } from "../host.ts";
import { channelsOf } from "../notices/channels.ts";
import { deliveryTo } from "../notices/deliver.ts";
import { tellOutage } from "../notices/outage.ts";
import { chooseConnections } from "../project/connections.ts";
import { openProject } from "../project/project.ts";
import { moscowTime } from "../terminal/text.ts";
import { logLine } from "./progress.ts";
import type { SyncOptions } from "./sync.ts";

/** Gives the first time of a schedule after a given one. */
function timetableOf(pattern: string): (after: number) => number {
  const refuse = (cause: string): never => {
    throw new ConfigError(
      `--schedule ${cause} Give five cron fields in quotes, such as "0 5 * * *" for 05:00 in Moscow.`,
    );
  };
  return (after) => {
    let next: Date | null = null;
    try {
      next = new Cron(pattern.trim(), { timezone: "Europe/Moscow" }).nextRun(new Date(after));
    } catch (error) {
      refuse(`is not right (${messageOf(error)}).`);
    }
    return next?.getTime() ?? refuse("names a time that never comes.");
  };
}

/** Answers with false if the signal came first. It sleeps in short steps, as a timer stands still while the machine is suspended. */
async function waitUntil(clock: Clock, time: number, signal: AbortSignal): Promise<boolean> {
  let wake = (): void => {};
  const onAbort = (): void => wake();
  signal.addEventListener("abort", onAbort);
  while (clock.now() < time && !signal.aborted) {
    await new Promise<void>((resolve) => {
      wake = resolve;
      void clock.sleep(Math.min(time - clock.now(), MINUTE)).then(resolve);
    });
  }
  signal.removeEventListener("abort", onAbort);
  return !signal.aborted;
}

export async function schedule(
  host: Host,
  ids: string[],
  options: SyncOptions & { schedule: string },
): Promise<ExitCode> {
  const { clock, executable = "" } = host;
  const nextAfter = timetableOf(options.schedule);
  nextAfter(clock.now());
  const project = await openProject(host, options);
  chooseConnections(project, ids, options);
  const log = logLine(host);
  let channels = channelsOf(project);
  const { parallel, client, brief } = options;
  const flags = [
    `--config=${project.path}`,
    `--parallel=${parallel}`,
    client && `--client=${client}`,
    brief && "--brief",
  ];
  const args = [executable, "sync", ...flags.flatMap((flag) => flag || []), ...ids];

  const signal = host.catchInterrupt();
  while (!signal.aborted) {
    const next = nextAfter(clock.now());
    log("item", `The next sync is at ${moscowTime(next)}.`);
    if (!(await waitUntil(clock, next, signal))) break;

    // In a process group of its own, Ctrl-C reaches it only through us. A second signal would end it at once.
    const child = spawn(process.execPath, args, { stdio: ["ignore", "inherit", "inherit"], detached: true });
    const interrupt = (): void => void child.kill("SIGINT");
    signal.addEventListener("abort", interrupt);
    const exited = new AbortController();
    const exit = once(child, "exit")
      .catch((error: unknown) => [null, messageOf(error)])
      .finally(() => exited.abort());

    // The child can't report that it hangs or was killed, nor a romi.yaml that can't be read at all.
    const deliver = deliveryTo(channels, log);
    while (await waitUntil(clock, clock.now() + DAY, exited.signal)) {
      const cause = `The sync of ${moscowTime(next)} is still running, as process ${child.pid}.`;
      const cure = "No other starts until it ends. If its log shows no progress, end that process.";
      log("warning", `${cause} ${cure}`);
      await tellOutage(deliver, project.path, "the sync", cause, cure);
    }
    const [code, killer] = await exit;
    signal.removeEventListener("abort", interrupt);
    if (code === null && !signal.aborted) {
      const cause = `The sync was ended from outside (${killer}), perhaps for lack of memory.`;
      log("bad", cause);
      await tellOutage(deliver, project.path, "the sync", cause);
    }
    channels = await openProject(host, options)
      .then(channelsOf)
      .catch((error: unknown) => tellOutage(deliver, project.path, "the settings", error).then(() => channels));
  }
  return EXIT.interrupted;
}
