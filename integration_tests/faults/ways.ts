import { BY_DAY, BY_PATH, batch, begin, D1, records, SNAPSHOT, state, UNPARTITIONED } from "../destination/streams.ts";

/** The rows of one version of a day, as `labels` shows them. */
export const whole = (version: string): string[] => [`1:${version} 1`, `1:${version} 2`];

const rows = (version: string, path?: string): object[] =>
  [1, 2].map((n) => ({ day: D1, label: `${version} ${n}`, path }));

/** For each way of publishing, input that makes a version of one day. */
export const WAYS = {
  "a day's partition": (version: string) => batch(BY_DAY, { [D1]: rows(version) }),
  "a day without a partition": (version: string) => batch(UNPARTITIONED, { [D1]: rows(version) }),
  "a page of a day": (version: string, path = "/") => batch(BY_PATH, { [D1]: rows(version, path) }, { paths: [path] }),
  "a snapshot": (version: string) =>
    begin(SNAPSHOT) + records(rows(version)) + state({}, { kind: "snapshot", rows: 2 }),
};

/** What a reader may see while these versions replace each other. */
export function allowed(way: string, ...versions: string[]): string[][] {
  return [...versions.map(whole), ...(way === "a day without a partition" ? [[]] : [])];
}
