import { moscowClock } from "#shared/days/calendar";
import { plural } from "#shared/text/plural";

const ESCAPES: Record<string, string> = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };

/** Spells out control characters and direction overrides, with which data could command a terminal or fake a line. */
export function printable(text: string): string {
  return text.replace(
    /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu,
    (character) => ESCAPES[character] ?? `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/** Breaks between words only, so that an address or a command stays in one piece. */
export function wrap(text: string, width: number): string[] {
  const lines: string[] = [];
  for (const word of text.split(" ")) {
    const last = lines.at(-1);
    if (last !== undefined && last.length + 1 + word.length <= width) lines[lines.length - 1] = `${last} ${word}`;
    else lines.push(word);
  }
  return lines;
}

/** Puts commas between thousands. A number may come as text, so that a long one is not rounded. */
export function grouped(figure: number | string): string {
  return String(figure).replace(/^-?\d+/, (whole) => whole.replace(/\B(?=(\d{3})+$)/g, ","));
}

export function counted(count: number, noun: string): string {
  return grouped(plural(count, noun));
}

export function moscowTime(time: number): string {
  return `${moscowClock(time).slice(0, 16).replace("T", " ")} MSK`;
}
