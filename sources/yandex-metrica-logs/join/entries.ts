// A join keeps each line as an entry: a fixed-size head with the keys to match and sort by, then the line's raw bytes.
import { BAD, numberIn, ZERO } from "../file/scalar-cells.ts";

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
  /** The next entry with the same id. */
  link: 40,
  end: 44,
} as const;

const LOW = 8;
const LOW_DIGITS = 9;
const HIGHEST = { high: 18_446_744_073, low: 709_551_615 };
const NONE = -1;

/** Answers false for what is no UInt64 as Metrica writes one, such as an empty cell, which gives the id 0. */
export function setId(head: DataView, offset: number, view: DataView, start: number, end: number): boolean {
  const split = Math.max(start, end - LOW_DIGITS);
  const high = numberIn(view, start, split);
  const low = numberIn(view, split, end);
  head.setFloat64(offset, high, true);
  head.setInt32(offset + LOW, low, true);
  if (high === BAD || low === BAD || end === start || (end - start > 1 && view.getUint8(start) === ZERO)) return false;
  return high < HIGHEST.high || (high === HIGHEST.high && low <= HIGHEST.low);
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

/** Links the entries of each id, and answers with the first of each, in the order of the bucket. */
function linkEntries(view: DataView, size: number, count: number): Int32Array {
  const bits = 33 - Math.clz32(count);
  const lasts = new Int32Array(2 ** bits).fill(NONE);
  const firsts = new Int32Array(count);
  let ids = 0;
  for (let entry = 0; entry < size; entry += view.getInt32(entry + HEAD.length, true)) {
    let slot = hashOf(view, entry) >>> (32 - bits);
    let last = lasts[slot] as number;
    while (last !== NONE && compareIds(view, last + HEAD.id, entry + HEAD.id) !== 0) {
      slot = (slot + 1) & (lasts.length - 1);
      last = lasts[slot] as number;
    }
    if (last === NONE) firsts[ids++] = entry;
    else view.setInt32(last + HEAD.link, entry, true);
    view.setInt32(entry + HEAD.link, NONE, true);
    lasts[slot] = entry;
  }
  return firsts.subarray(0, ids);
}

/** The `count` entries of a bucket by id. Each group is sorted by day, log, time and watch id. */
export function* groupsOf(view: DataView, size: number, count: number): Generator<number[]> {
  const firsts = linkEntries(view, size, count);
  for (let id = 0; id < firsts.length; id++) {
    const group: number[] = [];
    for (let entry = firsts[id] as number; entry !== NONE; entry = view.getInt32(entry + HEAD.link, true)) {
      group.push(entry);
    }
    sortEntries(view, group);
    yield group;
  }
}
