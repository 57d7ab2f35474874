/** `npm run test:faults` asks for the long runs. */
export const LONG = process.env.ROMI_FAULTS === "long";

/** The seeds of a random test: the quick set, the long one, or those that ROMI_FAULTS_SEEDS names, as "17" or "1-50". */
export function seeds(quick: number, long: number): number[] {
  const named = process.env.ROMI_FAULTS_SEEDS ?? `1-${LONG ? long : quick}`;
  const [first = 1, last = first] = named.split("-").map(Number);
  return Array.from({ length: last - first + 1 }, (_, n) => first + n);
}
