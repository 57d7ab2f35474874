import { z } from "zod";
import type { Day } from "#shared/days/calendar";
import type { DayRange } from "#shared/days/ranges";
import type { RowSink } from "#shared/rows/sink";
import type { Context, Work } from "#shared/source/source";
import type { Advertiser } from "../account.ts";
import { DirectApi } from "../api.ts";
import type { Config } from "../config.ts";
import { DailyRates, keptRatesSchema } from "../rates/daily-rates.ts";
import { type ChosenColumn, chosenColumns, convertedColumn } from "../tables.ts";
import { TagGaps } from "../tags/gaps.ts";
import { AccountObjects } from "../tags/objects.ts";
import { Tagger } from "../tags/tagger.ts";
import { placeOf } from "./cells.ts";
import { FIELDS, type Field, isSortKey } from "./fields.ts";
import { reportFields, reportOrder } from "./order.ts";
import { pagesOf } from "./pages.ts";
import { ReportWriter } from "./records.ts";
import { Blocks, type ReportFile, saveReport } from "./report-file.ts";

const memoSchema = z.object({ macro_fields: z.array(z.enum(FIELDS)), rates: keptRatesSchema });

/** One run's way from reports to records. */
export class Loader {
  readonly #config: Config;
  readonly #context: Context;
  readonly #work: Work;
  readonly #advertiser: Advertiser;
  readonly #api: DirectApi;
  readonly #objects: AccountObjects;
  readonly #rates: DailyRates;
  readonly #chosen: ChosenColumn[];
  readonly #gaps = new TagGaps();
  #macroFields: Field[];

  constructor(config: Config, context: Context, work: Work, advertiser: Advertiser) {
    this.#config = config;
    this.#context = context;
    this.#work = work;
    this.#advertiser = advertiser;
    this.#api = new DirectApi(config, context, work.deadline);
    this.#objects = new AccountObjects(this.#api);
    const selected = new Set(work.columns.map(({ name }) => name));
    this.#chosen = chosenColumns(config).filter(({ name }) => selected.has(name));
    const memo = work.loadState(memoSchema);
    this.#macroFields = memo?.macro_fields ?? [];
    const targets = (config.convert_to ?? []).filter((currency) => selected.has(convertedColumn(currency)));
    this.#rates = new DailyRates({ from: advertiser.currency, to: targets }, config.rates, context, memo?.rates);
  }

  async loadDueDays(): Promise<void> {
    try {
      for (const range of this.#work.orders()) {
        const lastFinalDay = this.#rates.lastFinalDay();
        await this.#work.store({ days: [range], lastFinalDay, read: (sink) => this.#read(range, sink) });
        await this.#remember();
      }
    } finally {
      this.#objects.close();
    }
    const { missingAds } = this.#objects;
    if (missingAds > 0) {
      this.#context.log.warn(
        `Direct no longer returns ${missingAds} of the ads that have statistics. ` +
          "Their cost is loaded, with the tags of their group or campaign but not those of their link.",
      );
    }
    for (const warning of this.#gaps.warnings()) this.#context.log.warn(warning);
  }

  #remember(): Promise<void> {
    const rates = this.#rates.kept((day) => this.#work.stillChanges(day));
    return this.#work.saveState({ macro_fields: this.#macroFields, rates } satisfies z.input<typeof memoSchema>);
  }

  async #read(range: DayRange, sink: RowSink): Promise<void> {
    const chosen = this.#chosen.map(({ field }) => field);
    const fields = reportFields(chosen, this.#macroFields);
    const download = (offset: number): Promise<ReportFile> =>
      this.#api.report(reportOrder(this.#config, this.#advertiser.vat, range, fields, offset), saveReport);

    let lacking: Field[] = [];
    for await (const page of pagesOf(download, fields.filter(isSortKey))) {
      lacking = await this.#write(page, sink);
      if (lacking.length > 0) break;
    }
    if (lacking.length === 0) return;

    const macroFields = [...new Set([...this.#macroFields, ...lacking])];
    if (reportFields(chosen, macroFields).length === fields.length) {
      throw new Error(`Direct's report lacks ${lacking.join(", ")}, which it was asked for.`);
    }
    this.#context.log.info(`The UTM tags need ${lacking.join(", ")}, so reports are ordered with that from now on.`);
    this.#macroFields = macroFields;
    await this.#remember();
    await sink.restart();
    await this.#read(range, sink);
  }

  /** Writes a page, unless its tags turn out to need further fields: then it answers with those. */
  async #write(page: ReportFile, sink: RowSink): Promise<Field[]> {
    if (page.rows === 0) return [];
    const tagger = new Tagger(page.headings, this.#objects, this.#config, this.#gaps);
    const writer = new ReportWriter(page.headings, this.#chosen, sink, tagger);
    const date = placeOf(page.headings, "Date");
    await writer.writeAll(new Blocks(page), async (window) => {
      const days = new Set<Day>();
      await tagger.prepare(window, (row) => days.add(row.cell(date)));
      if (tagger.lacking.size > 0) return false;
      await Promise.all(writer.unopened(days).map((day) => this.#open(day, writer)));
      return true;
    });
    return [...tagger.lacking];
  }

  #open(day: Day, writer: ReportWriter): Promise<void> {
    return this.#rates.on(day).then(
      (rates) => writer.open(day, { vat: this.#advertiser.vat.factorOn(day), rates }),
      (error: unknown) => writer.fail(day, error),
    );
  }
}
