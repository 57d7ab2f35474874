import { styleText } from "node:util";
import { OutputClosedError } from "#shared/errors";
import type { Host, OutputStream } from "../host.ts";
import { printable, wrap } from "./text.ts";

export type Style = "bold" | "dim" | "green" | "yellow" | "red" | "cyan";

const MARKS = {
  good: { sign: "✓", style: "green" },
  warning: { sign: "!", style: "yellow" },
  bad: { sign: "✗", style: "red" },
  item: { sign: "-", style: "dim" },
} as const;
export type Mark = keyof typeof MARKS;

/** Text for people: wrapped and coloured on a terminal, one plain line for each message in a log. */
export class Screen {
  readonly isTerminal: boolean;
  readonly width: number;
  readonly #stream: OutputStream;
  readonly #colours: boolean;

  constructor(stream: OutputStream, env: Host["env"]) {
    this.#stream = stream;
    this.isTerminal = stream.isTTY === true && env.TERM !== "dumb";
    this.width = (stream.isTTY && stream.columns) || Number.POSITIVE_INFINITY;
    this.#colours = this.isTerminal && !env.NO_COLOR;
  }

  paint(style: Style | undefined, text: string): string {
    return style && this.#colours ? styleText(style, text, { validateStream: false }) : text;
  }

  paragraph(text: string, style?: Style, indent = ""): string {
    return wrap(printable(text), this.width - indent.length)
      .map((line) => indent + this.paint(style, line))
      .join("\n");
  }

  say(text: string, style?: Style): void {
    this.print(this.paragraph(text, style));
  }

  tell(mark: Mark, text: string): void {
    const { sign, style } = MARKS[mark];
    this.print(this.paint(style, sign) + this.paragraph(text, undefined, "  ").slice(1));
  }

  /** Writes lines as they are. Text from outside must have passed through `printable`. */
  print(lines = ""): void {
    this.#stream.write(`${lines}\n`);
  }

  /** Like `print`, for large output: it adds no line end, and resolves once the stream has taken the text. */
  write(text: string): Promise<void> {
    return new Promise((resolve, reject) => {
      this.#stream.write(text, (error) => (error ? reject(new OutputClosedError(error.message)) : resolve()));
    });
  }
}
