import { Writable } from "node:stream";
import type { Clock } from "#shared/days/clock";
import type { Connector } from "#shared/protocol/command-line";
import type { Message } from "#shared/protocol/messages";
import { Output } from "#shared/protocol/output";
import type { Runtime } from "#shared/protocol/runtime";

/** An output for a connector that writes no records. Each write waits until `hear` has dealt with its messages. */
export function listen(clock: Clock, hear: (message: Message) => void | Promise<void>): Output {
  async function take(lines: string): Promise<void> {
    for (const line of lines.split("\n")) if (line) await hear(JSON.parse(line));
  }
  const stream = new Writable({
    write: (chunk: Buffer, _, done) => take(chunk.toString()).then(() => done(), done),
  });
  return new Output(stream, clock);
}

export interface Verdict {
  passed: boolean;
  /** Without secrets. */
  message: string;
}

/** Runs a connector's check. */
export async function verdictOf(
  connector: Connector,
  config: unknown,
  runtime: Omit<Runtime, "output">,
): Promise<Verdict> {
  let message = "";
  const output = listen(runtime.clock, (heard) => {
    if (heard.type === "CONNECTION_STATUS") message = heard.connectionStatus.message;
  });
  const passed = await output.reportCheck(() => connector.check(config, { ...runtime, output }));
  return { passed, message };
}
