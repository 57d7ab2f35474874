import { z } from "zod";
import { daysBetween } from "../days/calendar.ts";
import type { Reload } from "../days/reload.ts";
import { address, choice, day, flag, integer, section, text, token } from "../settings/values.ts";

const MAX_RELOAD_DAYS = 3660;
const MAX_INT32 = 2 ** 31 - 1;

// Airbyte's form sends this group even when nobody filled it in, so its dates are optional to the schema.
const reloadSettings = section({
  from: day().optional().meta({ title: "From", description: "The first day to load again." }),
  to: day().optional().meta({ title: "To", description: "The last day to load again. Today is never loaded." }),
  delete: choice(["nothing", "period", "table"])
    .default("nothing")
    .meta({
      title: "Delete",
      description:
        "nothing: a day that comes back empty or short keeps its rows. period: such a day is replaced too. " +
        "table: the whole table is emptied once, when the first new days have arrived.",
    }),
  label: text(200)
    .optional()
    .meta({ title: "Label", description: "Change it to run the same reload once more.", examples: ["second try"] }),
}).transform(({ from, to, ...rest }, context): Reload | undefined => {
  const refuse = (message: string): never => {
    context.addIssue({ code: "custom", message });
    return z.NEVER;
  };
  if (!from && !to && rest.delete === "nothing") return undefined;
  if (!from || !to) return refuse('needs both "from" and "to". Give the two dates, or clear the reload.');
  if (from > to) return refuse(`starts on ${from}, after its end on ${to}. Swap the two dates.`);
  if (daysBetween(from, to) >= MAX_RELOAD_DAYS) return refuse(`covers over ${MAX_RELOAD_DAYS} days. Shorten it.`);
  return { from, to, ...rest };
});

export interface SourceConfig {
  access_token: string;
  connection_id: number;
  start_date?: string | undefined;
  lookback_days: number;
  check_days: number;
  paused: boolean;
  reload?: Reload | undefined;
  max_wait_minutes: number;
  api_url: string;
}

/** What a source says about itself, for its settings form and for `romi`. */
export interface SourceFacts {
  /** Such as "yandex-direct". */
  name: string;
  /** Such as "Direct". */
  title: string;
  /** Such as "Yandex Direct". */
  formTitle: string;
  /** The setting that says whose data a connection loads, such as "login". */
  accountKey: string;
  /** The OAuth scopes that the token needs. */
  scopes: readonly string[];
  /** What a user must do, besides getting a token, before the API accepts it. `romi auth` prints these. */
  accessSteps?: readonly string[];
  apiUrl: string;
  /** The default of `lookback_days`. */
  lookbackDays: number;
  /** The default of `check_days`. */
  checkDays: number;
  /** How many days the first run loads when there is no `start_date`. */
  windowDays: number;
}

/** A source's config: the keys that every source has, around its own. Those go in the group "account" or "data". */
export function sourceSettings<Own extends z.ZodRawShape>(
  facts: SourceFacts,
  own: Own,
): z.ZodType<SourceConfig & z.infer<z.ZodObject<Own>>> {
  const settings: z.ZodType = section({
    access_token: token().meta({
      group: "account",
      title: "OAuth token",
      description: `A Yandex OAuth token with ${facts.scopes.join(" and ")}. The command "romi auth" helps to get one.`,
    }),
    connection_id: integer(1, MAX_INT32).meta({
      group: "account",
      title: "Connection number",
      description:
        "A number of your choice, different for each connection. It is part of the table's name, so keep it.",
      examples: [276],
    }),
    ...own,
    start_date: day()
      .optional()
      .meta({
        group: "days",
        always_show: true,
        title: "Start date",
        description:
          `The first day to load. Without it, the first run loads ${facts.windowDays} days. ` +
          "Earlier days that the table already has are kept.",
        examples: ["2026-01-01"],
      }),
    lookback_days: integer(1, 366).default(facts.lookbackDays).meta({
      group: "days",
      title: "Days to read again",
      description: "Each daily run replaces this many of the newest days, as Yandex still corrects them.",
    }),
    check_days: integer(0, MAX_RELOAD_DAYS)
      .default(facts.checkDays)
      .meta({
        group: "days",
        title: "Days to check",
        description:
          "Each run compares this many of the newest days with Yandex's daily totals, and reads again those that " +
          "differ or have lost rows. 0 turns the check off.",
      }),
    paused: flag().default(false).meta({
      group: "days",
      title: "Paused",
      description: "A paused connection loads nothing. It catches up when you turn this off.",
    }),
    reload: reloadSettings.optional().meta({
      group: "days",
      title: "Reload a period",
      description: "Loads these days again and replaces them. It runs once, so you can leave it here.",
    }),
    max_wait_minutes: integer(0, 7 * 24 * 60)
      .default(180)
      .meta({
        group: "advanced",
        title: "Longest wait, in minutes",
        description:
          "How long a run waits for Yandex to prepare data. What is not ready by then is left to the next run.",
      }),
    api_url: address().default(facts.apiUrl).meta({
      group: "advanced",
      title: "API address",
      description: "Scheme and host of the API. Change it only for a mirror or a simulator.",
    }),
  }).meta({
    title: facts.formTitle,
    groups: [
      { id: "account", title: "Account" },
      { id: "data", title: "What to load" },
      { id: "days", title: "Days" },
      { id: "advanced", title: "Advanced" },
    ],
  });
  // TypeScript can't follow a generic shape through zod's inference.
  return settings as z.ZodType<SourceConfig & z.infer<z.ZodObject<Own>>>;
}
