import { pipeline, Readable } from "node:stream";
import { createGzip } from "node:zlib";
import { decodedPath, encodedPath, type SerpRow, serpRows } from "./export-rows.ts";
import type { Order, WebmasterSettings } from "./settings.ts";
import type { Traffic } from "./traffic.ts";

const HEADER = '"date","host","path","query","regionId","regionName","clicks","impressions","position"';
const CHUNK = 64 * 1024;

export interface ExportFile extends Order {
  /** As it stood at the order. */
  traffic: Traffic;
  /** Empty means all. */
  regionIds: number[];
}

/** A quote gets a backslash, and a backslash gets nothing. */
function line(row: SerpRow): string {
  const texts = `${row.path.replaceAll('"', '\\"')}","${row.query.replaceAll('"', '\\"')}`;
  const figures = `${row.clicks}","${row.impressions}","${row.position ?? ""}`;
  return `"${row.date}","${row.host}","${texts}","${row.region_id ?? ""}","${row.region_name}","${figures}"`;
}

function isUnderstood({ rawPaths, encodedPaths }: WebmasterSettings, path: string): boolean {
  if (rawPaths === "no-rows" && encodedPath(path) !== path) return false;
  return encodedPaths === "accepted" || decodedPath(path) === path;
}

function* rows({ traffic, paths, dates }: ExportFile): Generator<SerpRow> {
  const { rowOrder } = traffic.settings;
  const pages = [...new Set(paths)].filter((path) => isUnderstood(traffic.settings, path));
  const days = [...new Set(dates)];
  let parts =
    rowOrder === "by-day"
      ? days.flatMap((day) => pages.map((path) => serpRows(traffic, path, day)))
      : pages.flatMap((path) => days.map((day) => serpRows(traffic, path, day)));
  if (rowOrder !== "mixed") for (const part of parts) yield* part;
  while (parts.length > 0) {
    const unfinished: typeof parts = [];
    for (const part of parts) {
      const next = part.next();
      if (next.done) continue;
      unfinished.push(part);
      yield next.value;
    }
    parts = unfinished;
  }
}

function* chunks(file: ExportFile, corrupt: WebmasterSettings["corruptLine"]): Generator<string> {
  const { bom, crlf, emptyFile } = file.traffic.settings;
  let lines = 0;
  function finish(text: string): string {
    const lineNumber = lines++;
    return (corrupt?.(text, lineNumber, file) ?? text) + (crlf ? "\r\n" : "\n");
  }
  let chunk = (bom ? "\uFEFF" : "") + finish(HEADER);
  for (const row of rows(file)) {
    if (file.regionIds.length > 0 && !file.regionIds.includes(row.region_id ?? 0)) continue;
    chunk += finish(line(row));
    if (chunk.length < CHUNK) continue;
    yield chunk;
    chunk = "";
  }
  // The one empty export ever seen was a gzip of 22 bytes, which fits a bare CRLF.
  yield lines > 1 ? chunk : { blank: "\r\n", header: chunk, "no-bytes": "" }[emptyFile];
}

/** Made as fast as it is read, so a file of any size takes little memory. */
export function gzipped(file: ExportFile, corrupt: WebmasterSettings["corruptLine"]): AsyncIterable<Uint8Array> {
  // Errors reach the reader through the stream.
  return pipeline(Readable.from(chunks(file, corrupt)), createGzip({ level: 1 }), () => {});
}
