import { z } from "zod";
import type { Day } from "#shared/days/calendar";
import type { RowSink } from "#shared/rows/sink";
import type { Work } from "#shared/source/source";
import { DailyRates, keptRatesSchema } from "../rates/daily-rates.ts";
import { convertedColumn } from "../tables.ts";
import { TagGaps } from "../tags/gaps.ts";
import { AccountObjects } from "../tags/objects.ts";
import { Tagger } from "../tags/tagger.ts";
import { columnIndex } from "./cells.ts";
import { type ChosenColumn, chosenColumns } from "./columns.ts";
import { FIELDS, type Field, REQUIRED_FIELDS, type TableId } from "./fields.ts";
import { reportFields } from "./order.ts";
import { ReportWriter } from "./records.ts";
import { Blocks, type ReportFile } from "./report-file.ts";
import type { Session } from "./stream.ts";

const stateSchema = z.object({
  macro_fields: z.array(z.enum(FIELDS)),
  rates: keptRatesSchema,
  /** How long the next run waits for a report past `max_wait_minutes`. See `Reports.nextGraceMs`. */
  grace_ms: z.number().optional(),
});

/** Turns the reports of one table into its rows: with VAT, exchange rates and, in the cost table, tags. */
export class Loader {
  /** The fields to order. `write` replaces the list if the tags need more: the report must then be ordered again. */
  fields: readonly Field[];
  readonly #session: Session;
  readonly #work: Work;
  /** Only the cost table has tags, which are made from these. */
  readonly #objects: AccountObjects | undefined;
  readonly #gaps = new TagGaps();
  readonly #rates: DailyRates;
  readonly #chosen: ChosenColumn[];
  #macroFields: Field[];
  #graceMs: number | undefined;
  #lastTagger: { headings: string; tagger: Tagger } | undefined;

  constructor(session: Session, id: TableId, work: Work) {
    const { config, context, api, advertiser } = session;
    this.#session = session;
    this.#work = work;
    this.#objects = id === "cost" ? new AccountObjects(api) : undefined;
    const selected = new Set(work.columns.map(({ name }) => name));
    this.#chosen = chosenColumns(config, id).filter(({ name }) => selected.has(name));
    const state = work.loadState(stateSchema);
    this.#macroFields = state?.macro_fields ?? [];
    this.#graceMs = state?.grace_ms;
    session.reports.extendGrace(this.#graceMs);
    this.fields = this.#neededFields();
    const targets = (config.convert_to ?? []).filter((currency) => selected.has(convertedColumn(currency)));
    this.#rates = new DailyRates({ from: advertiser.currency, to: targets }, config.rates, context, state?.rates);
  }

  lastFinalDay(): Day | undefined {
    return this.#rates.lastFinalDay();
  }

  async write(page: ReportFile, sink: RowSink): Promise<void> {
    if (page.rows === 0) return;
    const tagger = this.#taggerFor(page.headings);
    const writer = new ReportWriter(page.headings, this.#chosen, sink, tagger);
    const date = columnIndex(page.headings, "Date");
    await writer.writeAll(new Blocks(page), async (window, day) => {
      const days = new Set([day]);
      await tagger?.prepare(window, (row) => days.add(row.cell(date)));
      if (tagger?.lacking.size) return false;
      await Promise.all(writer.unopened(days).map((each) => this.#open(each, writer)));
      return true;
    });
    if (tagger?.lacking.size) await this.#addMacroFields([...tagger.lacking]);
  }

  saveState(): Promise<void> {
    const rates = this.#rates.kept((day) => this.#work.stillChanges(day));
    const state: z.input<typeof stateSchema> = {
      macro_fields: this.#macroFields,
      rates,
      grace_ms: this.#graceMs,
    };
    return this.#work.saveState(state);
  }

  async close(): Promise<void> {
    const { context, reports } = this.#session;
    const { log } = context;
    this.#objects?.close();
    if (this.#objects?.missingAds) {
      log.warn(
        `Direct no longer returns ${this.#objects.missingAds} of the ads that have statistics. ` +
          "Their cost is loaded, with the tags of their group or campaign but not those of their link.",
        { lasting: true },
      );
    }
    for (const warning of this.#gaps.warnings()) log.warn(warning, { lasting: true });
    if (this.#graceMs === reports.nextGraceMs()) return;
    this.#graceMs = reports.nextGraceMs();
    await this.saveState();
  }

  /** Reports with the same columns share a tagger, so that each ad's tags are compiled once. */
  #taggerFor(headings: readonly string[]): Tagger | undefined {
    if (this.#objects && this.#lastTagger?.headings !== headings.join()) {
      const tagger = new Tagger(headings, this.#objects, this.#session.config, this.#gaps);
      this.#lastTagger = { headings: headings.join(), tagger };
    }
    return this.#lastTagger?.tagger;
  }

  #neededFields(): Field[] {
    const chosen = this.#chosen.map(({ field }) => field);
    return this.#objects
      ? reportFields(chosen, this.#macroFields)
      : [...new Set<Field>(["Date", ...chosen, ...REQUIRED_FIELDS])];
  }

  async #addMacroFields(lacking: readonly Field[]): Promise<void> {
    this.#macroFields = [...new Set([...this.#macroFields, ...lacking])];
    const fields = this.#neededFields();
    if (fields.length === this.fields.length) {
      throw new Error(`Direct's report lacks ${lacking.join(", ")}, which it was asked for.`);
    }
    this.#session.context.log.info(
      `The UTM tags need ${lacking.join(", ")}, so reports are ordered with that from now on.`,
    );
    this.fields = fields;
    await this.saveState();
  }

  #open(day: Day, writer: ReportWriter): Promise<void> {
    return this.#rates.on(day).then(
      (rates) => writer.open(day, { vat: this.#session.advertiser.vat.factorOn(day), rates }),
      (error: unknown) => writer.fail(day, error),
    );
  }
}
