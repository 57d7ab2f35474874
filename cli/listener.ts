import { Writable } from "node:stream";
import type { Clock } from "#shared/days/clock";
import type { Connector } from "#shared/protocol/command-line";
import type { Message } from "#shared/protocol/messages";
import { Output } from "#shared/protocol/output";
import type { Runtime } from "#shared/protocol/runtime";

/** An output for a connector that writes no records. Each write waits until `onMessage` has handled its messages. */
export function listen(clock: Clock, onMessage: (message: Message) => void | Promise<void>): Output {
  async function take(lines: string): Promise<void> {
    for (const line of lines.split("\n")) if (line) await onMessage(JSON.parse(line));
  }
  const stream = new Writable({
    write: (chunk: Buffer, _, done) => take(chunk.toString()).then(() => done(), done),
  });
  return new Output(stream, clock);
}

export interface CheckResult {
  passed: boolean;
  /** Its secrets are masked. */
  message: string;
}

/** Runs a connector's check. */
export async function checkResultOf(
  connector: Connector,
  config: unknown,
  runtime: Omit<Runtime, "output">,
): Promise<CheckResult> {
  let message = "";
  const output = listen(runtime.clock, (sent) => {
    if (sent.type === "CONNECTION_STATUS") message = sent.connectionStatus.message;
  });
  const passed = await output.reportCheck(() => connector.check(config, { ...runtime, output }));
  return { passed, message };
}
