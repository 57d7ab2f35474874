import { BufferedInput } from "./buffered-input.ts";
import { type Choices, type ConfiguredStream, forDestination } from "./catalog.ts";
import type { Actor } from "./commands.ts";
import type { Running } from "./connector.ts";
import { parseExactly, shufflingWriter, throughJsonb } from "./json.ts";
import { Mapper } from "./mapper.ts";
import { type Failure, linesOf, type Message, messagesOf } from "./protocol.ts";
import type { SavedStates } from "./saved-states.ts";
import { StateTracker } from "./state-tracker.ts";

interface Plan {
  source: Actor;
  destination: Actor;
  catalog: ConfiguredStream[];
  choices: Choices;
  saved: SavedStates;
  jobId: number;
  number: number;
  /** Aborting it is a hard stop: the source is killed, and the destination's input ends where the last buffer did. */
  signal?: AbortSignal;
}

export interface Attempt {
  /** The exit codes decide, not the traces. */
  succeeded: boolean;
  failures: Failure[];
  /** Breaches of the protocol that the platform only logs. */
  complaints: string[];
  /** LOG messages and stderr of both connectors. */
  log: string[];
  fromSource: Message[];
  stripped: string[];
  committedRecords: number;
}

function start(
  { connector, config, environment }: Actor,
  command: string,
  files: object,
  plan: Plan,
): Promise<Running> {
  return connector(
    command,
    { config: throughJsonb(config), ...files },
    {
      WORKER_JOB_ID: String(plan.jobId),
      WORKER_JOB_ATTEMPT: String(plan.number),
      DEPLOYMENT_MODE: "OSS",
      LOG_LEVEL: "INFO",
      USE_STREAM_CAPABLE_STATE: "true",
      DATA_CHANNEL_FORMAT: "JSONL",
      DATA_CHANNEL_MEDIUM: "STDIO",
      ...environment,
    },
  );
}

/** One run of source into destination, with the platform between them. */
export async function replicate(plan: Plan): Promise<Attempt> {
  const { catalog, choices, saved, signal } = plan;
  const [failures, complaints, log, fromSource] = [[], [], [], []];
  let brokenOff = false;
  let killed: Promise<void> | undefined;
  const complain = (complaint: string): void => void (brokenOff || complaints.push(complaint));
  const states = new StateTracker(complain);
  const mapper = new Mapper(catalog, choices, states, complain);
  const serialised = shufflingWriter();

  const rebuilt = throughJsonb({ streams: forDestination(catalog, choices) });
  const destination = await start(plan.destination, "write", { catalog: rebuilt }, plan);
  const files = { catalog: throughJsonb({ streams: catalog }), state: saved.file() };
  const source = await start(plan.source, "read", files, plan);
  const input = new BufferedInput(destination.stdin);
  source.stdin.on("error", () => {}).end();

  function breakOff(failure?: Failure): void {
    if (failure) failures.push(failure);
    if (brokenOff) return;
    brokenOff = true;
    input.abandon();
    killed = source.kill();
  }

  async function follow(origin: Failure["origin"], running: Running, take): Promise<boolean> {
    const errors = (async () => {
      for await (const line of linesOf(running.stderr)) log.push(line);
    })();
    for await (const { message, line } of messagesOf(running.stdout, complain)) {
      if (message.type === "LOG") log.push(message.log.message);
      const error = message.trace?.error;
      if (error) failures.push({ origin, type: error.failure_type ?? "system_error", message: error.message });
      await take(message, line).catch(({ message }) => breakOff({ origin: "platform", type: "system_error", message }));
    }
    await errors;
    const exitCode = await running.exitCode;
    if (exitCode !== 0 && failures.length === 0) {
      failures.push({ origin, type: "system_error", message: `The ${origin} ended with exit code ${exitCode}.` });
    }
    return exitCode === 0;
  }

  async function read(): Promise<boolean> {
    const ended = await follow("source", source, async (message, line) => {
      if (brokenOff) return;
      fromSource.push(message);
      if (message.type === "RECORD") await input.line(serialised(mapper.record(message, line)));
      if (message.type === "STATE") await input.line(serialised(mapper.state(parseExactly(line).state)));
    });
    if (brokenOff) return false;
    for (const state of ended ? mapper.missingStates() : []) await input.line(serialised(state));
    input.close();
    return ended;
  }

  async function write(): Promise<boolean> {
    const ended = await follow("destination", destination, async (message, line) => {
      if (message.type !== "STATE") return;
      states.echoed(message.state);
      saved.save(mapper.unmapped(message.state.stream.stream_descriptor), parseExactly(line).state.stream.stream_state);
    });
    if (!ended) breakOff();
    return ended;
  }

  const stop = (): void => breakOff({ origin: "platform", type: "system_error", message: "The attempt was stopped." });
  if (signal?.aborted) stop();
  signal?.addEventListener("abort", stop);
  const ended = await Promise.all([read(), write()]);
  signal?.removeEventListener("abort", stop);
  await killed;

  const succeeded = ended.every(Boolean) && !brokenOff;
  const { committedRecords } = states;
  return { succeeded, failures, complaints, log, fromSource, stripped: [...mapper.stripped], committedRecords };
}
