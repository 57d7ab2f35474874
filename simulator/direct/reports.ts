import { isDeepStrictEqual } from "node:util";
import { HOUR } from "#shared/days/clock";
import { moscowDay } from "../calendar.ts";
import type { Call, Reply } from "../http.ts";
import type { Client } from "./account.ts";
import type { View } from "./dimensions.ts";
import { Refusal } from "./errors.ts";
import type { Block } from "./facts.ts";
import { reportDownloads } from "./report-download.ts";
import { isQueryReport, type ReportParams, readReportRequest } from "./report-request.ts";
import type { Report } from "./report-rows.ts";

/** Which table a report is for, as far as its parameters tell. */
export type ReportKind = "totals" | "search_queries" | "placements" | "cost";

/** A report that was built. Polls and repeated downloads add none. */
export interface OrderedReport {
  kind: ReportKind;
  /** When it was ordered. */
  at: number;
  login: string;
  name: string;
  from: string;
  to: string;
  fields: string[];
  offline: boolean;
  params: ReportParams;
}

/** A report that lacks rows, and has a `Total rows` line that agrees with what is left. */
export interface ShortAnswer {
  /** What is left: nothing, or only the first campaign. */
  keep: "nothing" | "one campaign";
  /** Default: any report but the totals. */
  kind?: ReportKind;
  /** Only these days are short, and only reports that have one are hit. Default: all days. */
  day?: string | string[];
  /** How many reports it hits. Default 1. */
  times?: number;
}

export interface ReportService {
  ordered: OrderedReport[];
  shortAnswers: ShortAnswer[];
  answer(call: Call, body: unknown, view: View, user: string): Promise<Reply>;
}

const QUEUE_PLACES = 5;
const KEPT_FOR = 5 * HOUR;

function kindOf(params: ReportParams): ReportKind {
  if (isQueryReport(params)) return "search_queries";
  if (!params.FieldNames.includes("CampaignId")) return "totals";
  return params.FieldNames.includes("Placement") && !params.FieldNames.includes("AdId") ? "placements" : "cost";
}

export function reportService(
  now: () => number,
  blocksOf: (client: Client, from: string, to: string) => Block[],
): ReportService {
  const ordered: OrderedReport[] = [];
  const download = reportDownloads();
  let files: { owner: string; report: Report; readyAt: number }[] = [];

  const shortAnswers: ShortAnswer[] = [];

  function shortened(blocks: Block[], kind: ReportKind): Block[] {
    const hits = (short: ShortAnswer, block: Block): boolean => [short.day ?? block.day].flat().includes(block.day);
    const short = shortAnswers.find(
      (each) =>
        each.times !== 0 &&
        (each.kind ? each.kind === kind : kind !== "totals") &&
        blocks.some((block) => hits(each, block)),
    );
    if (!short) return blocks;
    short.times = (short.times ?? 1) - 1;
    const kept = short.keep === "nothing" ? undefined : blocks[0]?.campaign;
    return blocks.filter((block) => !hits(short, block) || block.campaign === kept);
  }

  async function answer(call: Call, body: unknown, view: View, user: string): Promise<Reply> {
    const { settings, client } = view;
    const mode = call.headers.processingmode ?? "auto";
    if (mode !== "auto" && mode !== "online" && mode !== "offline") throw new Refusal(8000, "Unknown processingMode");
    const today = moscowDay(now());
    const request = readReportRequest(body, view, today);
    const { params, from, to } = request;

    const owner = settings.queueOwner === "token" ? user : client.login;
    files = files.filter(({ readyAt }) => now() < readyAt + KEPT_FOR);
    const queued = (): number =>
      settings.foreignReports + files.filter((file) => file.owner === owner && now() < file.readyAt).length;
    const withQueue = (reply: Reply): Reply => ({
      ...reply,
      headers: { ...reply.headers, reportsInQueue: String(queued()) },
    });
    const wait = (status: number, seconds: number): Reply =>
      withQueue({ status, headers: { retryIn: String(seconds) } });

    const file = files.find((file) => file.owner === owner && file.report.params.ReportName === params.ReportName);
    if (file && mode !== "online") {
      if (file.report.view.client !== client || !isDeepStrictEqual(file.report.params, params)) {
        throw new Refusal(4000, "A report with this name but other parameters is already built or queued");
      }
      return now() < file.readyAt ? wait(202, settings.retryIn.building) : withQueue(await download(file.report, call));
    }

    const report: Report = { ...request, view, today, blocks: blocksOf(client, from, to) };
    const small =
      !isQueryReport(params) && report.blocks.reduce((sum, { lines }) => sum + lines, 0) <= settings.onlineMaxRows;
    if (mode === "online" && !small) throw new Refusal(8312, "Ask for this report offline");
    const offline = mode === "offline" || (mode === "auto" && (settings.auto === "offline" || !small));
    if (offline) {
      if (settings.limits && queued() >= QUEUE_PLACES) throw new Refusal(9000, "Five reports are already queued");
      files.push({ owner, report, readyAt: now() + settings.buildMs });
    }
    const kind = kindOf(params);
    report.blocks = shortened(report.blocks, kind);
    ordered.push({
      kind,
      at: now(),
      login: client.login,
      name: params.ReportName,
      from,
      to,
      fields: params.FieldNames,
      offline,
      params,
    });
    return offline && settings.buildMs > 0
      ? wait(201, settings.retryIn.queued)
      : withQueue(await download(report, call));
  }

  return { ordered, shortAnswers, answer };
}
