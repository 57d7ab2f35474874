import type { Writable } from "node:stream";
import type { Clock } from "../days/clock.ts";
import { failureType, messageOf, OutputClosedError } from "../errors.ts";
import { redact } from "../http/redaction.ts";
import type { Descriptor, Message, StreamStatus } from "./messages.ts";

export interface Log {
  info(message: string): void;
  /** A `lasting` warning is of a fact that every run finds again and that needs no action. `romi` gives it only once. */
  warn(message: string, options?: { lasting: true }): void;
}

/** A connector's stream of messages. All text for people passes through here, where secrets are masked. */
export class Output implements Log {
  readonly #stream: Writable;
  readonly #clock: Clock;
  readonly #errors: Writable | undefined;
  readonly #secrets: string[] = [];

  /** `errors` gets each failure as plain text too, as nobody sees a TRACE that goes into a pipe. */
  constructor(stream: Writable, clock: Clock, errors?: Writable) {
    this.#stream = stream;
    this.#clock = clock;
    this.#errors = errors;
    // `write` rejects when it fails. Without a listener, the same error would also end the process.
    stream.on("error", () => {});
  }

  hide(secrets: string[]): void {
    this.#secrets.push(...secrets);
  }

  /** Writes whole lines. Once this resolves the bytes may be reused, so a stream that keeps them must copy them. */
  write(lines: string | Uint8Array): Promise<void> {
    return new Promise((resolve, reject) => {
      this.#stream.write(lines, (error) => {
        if (error) reject(new OutputClosedError(`The output was closed before the end: ${error.message}.`));
        else resolve();
      });
    });
  }

  send(message: Message): Promise<void> {
    return this.write(`${JSON.stringify(message)}\n`);
  }

  info(message: string): void {
    this.#tell({ type: "LOG", log: { level: "INFO", message: this.#redact(message) } });
  }

  warn(message: string, options?: { lasting: true }): void {
    this.#tell({ type: "LOG", log: { level: "WARN", message: this.#redact(message), ...options } });
  }

  /** In `source | destination`, the source's log goes into the pipe. The destination prints it to stderr with this. */
  relay(message: string): void {
    this.#errors?.write(`${this.#redact(message)}\n`);
  }

  status(stream_descriptor: Descriptor, status: StreamStatus): void {
    const emitted_at = this.#clock.now();
    this.#tell({
      type: "TRACE",
      trace: { type: "STREAM_STATUS", emitted_at, stream_status: { stream_descriptor, status } },
    });
  }

  fail(error: unknown, stream_descriptor?: Descriptor): void {
    const failure_type = failureType(error);
    const message = this.#redact(messageOf(error));
    const stack = failure_type === "system_error" && error instanceof Error ? error.stack : undefined;
    const failure = { message, failure_type, stack_trace: stack && this.#redact(stack), stream_descriptor };
    this.#tell({ type: "TRACE", trace: { type: "ERROR", emitted_at: this.#clock.now(), error: failure } });
    this.#errors?.write(`${message}\n`);
  }

  /** Runs a connector's `check`, which answers with a line for the user or throws. */
  async reportCheck(check: () => Promise<string>): Promise<boolean> {
    const [status, message] = await check().then(
      (text) => ["SUCCEEDED", text] as const,
      (error: unknown) => ["FAILED", messageOf(error)] as const,
    );
    await this.send({ type: "CONNECTION_STATUS", connectionStatus: { status, message: this.#redact(message) } });
    return status === "SUCCEEDED";
  }

  #tell(message: Message): void {
    this.#stream.write(`${JSON.stringify(message)}\n`);
  }

  #redact(text: string): string {
    return redact(text, this.#secrets);
  }
}
