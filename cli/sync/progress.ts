import { createLogUpdate } from "log-update";
import type { Host } from "../host.ts";
import type { Connection } from "../project/connections.ts";
import { type Mark, Screen } from "../terminal/screen.ts";
import { printable } from "../terminal/text.ts";

/** How a sync tells what it does. */
export interface Progress {
  /** What a connection is doing. A terminal shows only the latest. */
  step(connection: Connection, text: string): void;
  /** A line that a terminal does not overwrite. */
  note(mark: Mark, text: string): void;
  finish(connection: Connection, mark: Mark, text: string): void;
  close(): void;
}

const LEVELS: Record<Mark, string> = { good: "INFO ", item: "INFO ", warning: "WARN ", bad: "ERROR" };
const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const FRAME_MS = 100;
const LINES_SHOWN = 10;

/** Trouble goes to stderr, so that cron can mail that alone. */
export function logLine({ stdout, stderr, clock }: Host): Progress["note"] {
  return (mark, text) => {
    const time = new Date(clock.now()).toISOString().replace(/\.\d+/, "");
    (mark === "bad" || mark === "warning" ? stderr : stdout).write(`${time} ${LEVELS[mark]} ${printable(text)}\n`);
  };
}

function logProgress(host: Host, brief: boolean): Progress {
  const note = logLine(host);
  return {
    note,
    step({ title }, text) {
      if (!brief) note("item", `${title}: ${text}`);
    },
    finish: ({ title }, mark, text) => note(mark, `${title}: ${text}`),
    close() {},
  };
}

function terminalProgress(host: Host, screen: Screen): Progress {
  const live = createLogUpdate(host.stdout as NodeJS.WriteStream, { showCursor: true });
  const steps = new Map<Connection, string>();
  let frame = 0;

  function draw(): void {
    const sign = screen.paint("cyan", SPINNER[frame++ % SPINNER.length] ?? "");
    const lines = Array.from(steps, ([{ title }, text]) => {
      const line = printable(`${title}: ${text.replace(/^\w+_\w+: /, "")}`);
      return `${sign} ${line.length + 3 > screen.width ? `${line.slice(0, screen.width - 4)}…` : line}`;
    });
    const more = lines.length > LINES_SHOWN ? [`  and ${lines.length - LINES_SHOWN} more`] : [];
    if (lines.length > 0) live([...lines.slice(0, LINES_SHOWN), ...more].join("\n"));
  }

  function note(mark: Mark, text: string): void {
    live.clear();
    screen.tell(mark, text);
  }

  const timer = setInterval(draw, FRAME_MS).unref();
  return {
    note,
    step: (connection, text) => void steps.set(connection, text),
    finish(connection, mark, text) {
      steps.delete(connection);
      note(mark, `${connection.title}: ${text}`);
    },
    close() {
      clearInterval(timer);
      live.clear();
    },
  };
}

export function progressFor(host: Host, brief: boolean): Progress {
  const screen = new Screen(host.stdout, host.env);
  return screen.isTerminal ? terminalProgress(host, screen) : logProgress(host, brief);
}
