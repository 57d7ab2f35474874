import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { createGzip, gzipSync } from "node:zlib";
import type { Call, Reply } from "../http.ts";
import { type Layout, tableChunks, titleLine } from "./report-file.ts";
import type { Report } from "./report-rows.ts";

const SLICE_BYTES = 256 * 1024;

function compressed(chunks: Iterable<Buffer>): AsyncIterable<Buffer> {
  return Readable.from(chunks).compose(createGzip({ level: 1, chunkSize: SLICE_BYTES }));
}

export function reportDownloads(): (report: Report, call: Call) => Promise<Reply> {
  const cache = new Map<string, Promise<Buffer>>();

  function cachedTable(report: Report, layout: Layout, gzip: boolean): Promise<Buffer> {
    const { params, view, blocks } = report;
    const figures = blocks.map(({ campaign, ads, ...numbers }) => numbers);
    const key = JSON.stringify([{ ...params, ReportName: "" }, view.version, view.settings, figures, layout, gzip]);
    const chunks = tableChunks(report, layout);
    const table = cache.get(key) ?? buffer(gzip ? compressed(chunks) : Readable.from(chunks));
    cache.set(key, table);
    return table;
  }

  return async (report, { headers }) => {
    const { settings } = report.view;
    const layout: Layout = {
      micros: headers.returnmoneyinmicros !== "false",
      columnNames: headers.skipcolumnheader !== "true",
      summary: headers.skipreportsummary !== "true",
      russian: headers["accept-language"] === "ru",
    };
    const title = headers.skipreportheader === "true" ? [] : [Buffer.from(titleLine(report))];
    const gzip = settings.gzip && /\bgzip\b/.test(headers["accept-encoding"] ?? "");

    function* fresh(): Generator<Buffer> {
      yield* title;
      yield* tableChunks(report, layout);
    }
    function* stored(table: Buffer): Generator<Buffer> {
      // The title holds the report's name, so it is a gzip member of its own.
      yield* gzip ? title.map((line) => gzipSync(line)) : title;
      for (let at = 0; at < table.length; at += SLICE_BYTES) yield table.subarray(at, at + SLICE_BYTES);
    }

    const reply = {
      status: 200,
      headers: {
        "content-type": settings.reportContentType,
        ...(gzip && { "content-encoding": "gzip" }),
      },
    };
    if (settings.cacheReports && !settings.corrupt) {
      return { ...reply, body: stored(await cachedTable(report, layout, gzip)) };
    }
    return { ...reply, body: gzip ? compressed(fresh()) : fresh() };
  };
}
