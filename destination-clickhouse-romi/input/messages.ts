// Splits the input into messages. Rows are only located, never parsed: that is left to ClickHouse.

import { z } from "zod";
import type { Descriptor } from "#shared/protocol/messages";
import { LINE_FEED } from "#shared/rows/lines";
import { jsonIn } from "#shared/text/json";

/** Consecutive RECORD lines of one stream. `bounds` has, for each row, where its opening and its closing brace are. */
interface Records {
  stream: Descriptor;
  bounds: number[];
}

/** Any other line. */
interface Line {
  text: string;
  /** False for a last line that has no line feed. */
  ended: boolean;
}

/** The bytes before and after the row in a RECORD line. They are nearly always the same in all lines of a batch. */
interface Envelope {
  /** Up to and with the row's opening brace. */
  head: Uint8Array;
  /** From the row's closing brace to the line feed. */
  tail: Uint8Array;
  stream: Descriptor;
}

const QUOTE = 34;
const BACKSLASH = 92;
const OPENING_BRACE = 123;
const CLOSING_BRACE = 125;

const envelopeSchema = z.object({
  type: z.literal("RECORD"),
  record: z.object({ stream: z.string(), namespace: z.string().nullish(), data: z.literal("row") }),
});

function matchesAt(bytes: Buffer, at: number, expected: Uint8Array): boolean {
  for (let n = 0; n < expected.length; n++) if (bytes[at + n] !== expected[n]) return false;
  return true;
}

/** Where the object that opens at `start` closes, or -1 if not on this line. */
function closingBrace(bytes: Buffer, start: number): number {
  let depth = 0;
  let inText = false;
  for (let at = start; at < bytes.length; at++) {
    const byte = bytes[at];
    if (byte === LINE_FEED) break;
    if (byte === QUOTE) inText = !inText;
    else if (inText) at += Number(byte === BACKSLASH && bytes[at + 1] !== LINE_FEED);
    else if (byte === OPENING_BRACE) depth++;
    else if (byte === CLOSING_BRACE && --depth === 0) return at;
  }
  return -1;
}

/** Where the row closes in a line that has this envelope, or -1 if the line has another. */
function rowEnd(bytes: Buffer, start: number, end: number, { head, tail }: Envelope): number {
  const close = end - tail.length;
  const open = start + head.length - 1;
  if (close <= open || !matchesAt(bytes, start, head) || !matchesAt(bytes, close, tail)) return -1;
  // If the row has no closing brace before `close`, that one ends it. Only otherwise are braces counted.
  return bytes.indexOf(CLOSING_BRACE, open) === close || closingBrace(bytes, open) === close ? close : -1;
}

function envelopeOf(line: Buffer): Envelope | undefined {
  for (const match of line.toString("latin1").matchAll(/"data"\s*:\s*\{/g)) {
    const open = match.index + match[0].length - 1;
    const close = closingBrace(line, open);
    if (close < 0) return undefined;
    const around = `${line.toString("utf8", 0, open)}"row"${line.toString("utf8", close + 1)}`;
    const record = envelopeSchema.safeParse(jsonIn(around.trim())).data?.record;
    if (!record) continue;
    const stream = { name: record.stream, namespace: record.namespace };
    return { head: new Uint8Array(line.subarray(0, open + 1)), tail: new Uint8Array(line.subarray(close)), stream };
  }
  return undefined;
}

/** Makes a reader for consecutive blocks of whole lines. */
export function messageReader(): (block: Buffer) => (Records | Line)[] {
  let envelope: Envelope | undefined;
  return (block) => {
    const found: (Records | Line)[] = [];
    let records: Records | undefined;
    for (let start = 0, end = 0; start < block.length; start = end) {
      end = block.indexOf(LINE_FEED, start) + 1 || block.length;
      let close = envelope ? rowEnd(block, start, end, envelope) : -1;
      if (!envelope || close < 0) {
        const own = envelopeOf(block.subarray(start, end));
        if (own?.stream.name !== records?.stream.name || own?.stream.namespace !== records?.stream.namespace)
          records = undefined;
        if (!own) {
          found.push({ text: block.toString("utf8", start, end), ended: block[end - 1] === LINE_FEED });
          continue;
        }
        envelope = own;
        close = end - own.tail.length;
      }
      if (!records) {
        records = { stream: envelope.stream, bounds: [] };
        found.push(records);
      }
      records.bounds.push(start + envelope.head.length - 1, close);
    }
    return found;
  };
}
