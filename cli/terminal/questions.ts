import { createInterface } from "node:readline";
import { confirm, isCancel, multiselect, password, text } from "@clack/prompts";
import { CancelledError } from "../exit-codes.ts";
import type { Host } from "../host.ts";
import { printable } from "./text.ts";

export function canAsk({ stdin, stdout }: Host): boolean {
  return stdin.isTTY === true && stdout.isTTY === true;
}

function answered<T>(answer: T): Exclude<T, symbol> {
  if (isCancel(answer)) throw new CancelledError("Cancelled. Nothing was changed.");
  return answer as Exclude<T, symbol>;
}

/** Without a terminal, the answer is the first line of the input that has text, or "" at its end. */
export async function askLine(host: Host, message: string, { secret = false } = {}): Promise<string> {
  if (canAsk(host)) {
    const answer = await (secret ? password : text)({ message, input: host.stdin, output: host.stdout });
    return (answered(answer) ?? "").trim();
  }
  for await (const line of createInterface({ input: host.stdin })) if (line.trim()) return line.trim();
  return "";
}

export async function askYes(host: Host, message: string): Promise<boolean> {
  return answered(await confirm({ message, initialValue: false, input: host.stdin, output: host.stdout }));
}

export async function askWhich<Item>(
  host: Host,
  message: string,
  items: Item[],
  labelOf: (item: Item) => string,
): Promise<Item[]> {
  const options = items.map((item, value) => ({ value, label: printable(labelOf(item)) }));
  const initialValues = options.map(({ value }) => value);
  const chosen = answered(
    await multiselect({ message, options, initialValues, required: false, input: host.stdin, output: host.stdout }),
  );
  return items.filter((_, n) => chosen.includes(n));
}
