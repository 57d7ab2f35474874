import { ScratchFile } from "#shared/rows/scratch-file";

const FIRST_SLOTS = 1024;
const LENGTH_BITS = 26n;

/** Texts by 64-bit id. They lie on disk, so a million ads cost some 30 MB of memory where a `Map` would cost 300. */
export class IdStore {
  readonly #file = new ScratchFile();
  /** A hash table of pairs: the id plus one, so that zero marks a free slot, and where its text lies. */
  #slots = new BigUint64Array(2 * FIRST_SLOTS);
  #count = 0;

  get(id: string): string | undefined {
    const slot = this.#slotOf(BigInt(id) + 1n);
    if (this.#slots[slot] === 0n) return undefined;
    const location = this.#slots[slot + 1] ?? 0n;
    const [start, length] = [Number(location >> LENGTH_BITS), Number(BigInt.asUintN(Number(LENGTH_BITS), location))];
    return length === 0 ? "" : this.#file.read(start, start + length).toString();
  }

  /** For ids that it does not hold yet. */
  add(texts: ReadonlyMap<string, string>): void {
    let start = this.#file.size;
    this.#file.append(Buffer.from([...texts.values()].join("")));
    for (const [id, text] of texts) {
      if (++this.#count > 0.4 * this.#slots.length) this.#grow();
      const length = Buffer.byteLength(text);
      this.#put(BigInt(id) + 1n, (BigInt(start) << LENGTH_BITS) | BigInt(length));
      start += length;
    }
  }

  close(): void {
    this.#file.close();
  }

  #slotOf(key: bigint): number {
    const slots = this.#slots;
    // Ids are often consecutive, and Fibonacci hashing spreads them over the table.
    let slot = 2 * (Number(BigInt.asUintN(64, key * 0x9e3779b97f4a7c15n) >> 32n) % (slots.length / 2));
    while (slots[slot] !== 0n && slots[slot] !== key) slot = (slot + 2) % slots.length;
    return slot;
  }

  #put(key: bigint, location: bigint): void {
    const slot = this.#slotOf(key);
    this.#slots[slot] = key;
    this.#slots[slot + 1] = location;
  }

  #grow(): void {
    const old = this.#slots;
    this.#slots = new BigUint64Array(2 * Math.ceil(old.length * 0.75));
    for (let slot = 0; slot < old.length; slot += 2) {
      const key = old[slot];
      if (key) this.#put(key, old[slot + 1] ?? 0n);
    }
  }
}
