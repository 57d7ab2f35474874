// In a join, each line of a log is kept as it came, behind a head with all that is needed to match and sort it.
import { numberIn } from "./scalar-cells.ts";

/** The offsets in a head. An id is kept as two numbers: its last nine digits, and those before them. */
export const HEAD = {
  length: 0,
  line: 4,
  id: 8,
  /** The index of its day in the batch. */
  day: 20,
  /** The index of its log in the set. */
  log: 21,
  /** The index of its part among all parts of the set. */
  part: 22,
  time: 24,
  watchId: 28,
  /** The entry before it with the same id. */
  link: 40,
  end: 44,
} as const;

const LOW = 8;
const LOW_DIGITS = 9;
const NONE = -1;

export function setId(head: DataView, offset: number, view: DataView, start: number, end: number): void {
  const split = Math.max(start, end - LOW_DIGITS);
  head.setFloat64(offset, numberIn(view, start, split), true);
  head.setInt32(offset + LOW, numberIn(view, split, end), true);
}

function compareIds(view: DataView, a: number, b: number): number {
  return (
    view.getFloat64(a, true) - view.getFloat64(b, true) || view.getInt32(a + LOW, true) - view.getInt32(b + LOW, true)
  );
}

export function hasId(head: DataView): boolean {
  return head.getInt32(HEAD.id + LOW, true) !== 0 || head.getFloat64(HEAD.id, true) !== 0;
}

export function hashOf(view: DataView, entry: number): number {
  const high = view.getFloat64(entry + HEAD.id, true) | 0;
  const mixed = Math.imul(view.getInt32(entry + HEAD.id + LOW, true) ^ Math.imul(high, 0x9e3779b1), 0x85ebca6b);
  return Math.imul(mixed ^ (mixed >>> 15), 0xc2b2ae35);
}

function compareEntries(view: DataView, a: number, b: number): number {
  return (
    view.getUint16(a + HEAD.day) - view.getUint16(b + HEAD.day) ||
    view.getInt32(a + HEAD.time, true) - view.getInt32(b + HEAD.time, true) ||
    compareIds(view, a + HEAD.watchId, b + HEAD.watchId) ||
    a - b
  );
}

/** Calling the built-in sort costs more than sorting this many by hand. */
const FEW = 16;

function sortEntries(view: DataView, group: number[]): void {
  if (group.length > FEW) group.sort((a, b) => compareEntries(view, a, b));
  for (let next = 1; next < group.length; next++) {
    const entry = group[next] as number;
    let at = next;
    for (; at > 0 && compareEntries(view, group[at - 1] as number, entry) > 0; at--)
      group[at] = group[at - 1] as number;
    group[at] = entry;
  }
}

/** The entries of a bucket by id. Each group is sorted by day, log, time and watch id. */
export function* groupsOf(view: DataView, size: number): Generator<number[]> {
  let count = 0;
  for (let entry = 0; entry < size; entry += view.getInt32(entry + HEAD.length, true)) count++;
  const bits = 33 - Math.clz32(count);
  const slots = new Int32Array(2 ** bits).fill(NONE);
  for (let entry = 0; entry < size; entry += view.getInt32(entry + HEAD.length, true)) {
    let slot = hashOf(view, entry) >>> (32 - bits);
    while (slots[slot] !== NONE && compareIds(view, (slots[slot] as number) + HEAD.id, entry + HEAD.id) !== 0) {
      slot = (slot + 1) & (slots.length - 1);
    }
    view.setInt32(entry + HEAD.link, slots[slot] as number, true);
    slots[slot] = entry;
  }
  for (let slot = 0; slot < slots.length; slot++) {
    if (slots[slot] === NONE) continue;
    const group: number[] = [];
    for (let entry = slots[slot] as number; entry !== NONE; entry = view.getInt32(entry + HEAD.link, true)) {
      group.push(entry);
    }
    sortEntries(view, group);
    yield group;
  }
}
