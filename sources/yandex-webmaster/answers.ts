// The shapes of Webmaster's answers. Yandex may drop a key or send null for it, and may quote a number.
import { z } from "zod";
import { daySchema, moscowClock } from "#shared/days/calendar";

const number = z.union([z.number(), z.string().trim().min(1).transform(Number).pipe(z.number())]);
/** Yandex does not say of what type its codes and tariff ids are. */
const code = z.union([z.string(), z.number().transform(String)]);
const maybe = <T>(schema: z.ZodType<T>): z.ZodType<T | null> => schema.nullable().default(null);

/** Daily points are stamped midnight in Moscow, so the day is the start of the text. */
const day = z
  .string()
  .transform((text) => text.slice(0, 10))
  .pipe(daySchema);

/** Takes `2026-09-03T00:00:00.000+03:00`, `2016-01-01T00:00:00,000+0300` and `2026-08-16`. Gives Moscow's clock. */
const moscowTime = z
  .string()
  .transform((text) => {
    const [, date, time = "T00:00:00", zone = "+03:00"] =
      /^(\d{4}-\d\d-\d\d)(T\d\d:\d\d:\d\d)?(?:[.,]\d+)?(Z|[+-]\d\d:?\d\d)?$/.exec(text) ?? [];
    return new Date(`${date}${time}${zone}`);
  })
  .pipe(z.date())
  .transform((time) => moscowClock(time.getTime()));

export const userSchema = z.object({ user_id: z.string() });

const siteSchema = z.object({
  host_id: z.string(),
  verified: z.boolean(),
  main_mirror: maybe(z.object({ host_id: z.string() })),
});
export const sitesSchema = z.object({ hosts: z.array(siteSchema) });

export const summarySchema = z.object({
  sqi: maybe(number),
  searchable_pages_count: maybe(number),
  excluded_pages_count: maybe(number),
  site_problems: maybe(z.record(z.string(), maybe(number))),
});

const querySchema = z.object({
  query_id: z.string(),
  query_text: z.string(),
  indicators: z.object({
    TOTAL_SHOWS: maybe(number),
    TOTAL_CLICKS: maybe(number),
    AVG_SHOW_POSITION: maybe(number),
    AVG_CLICK_POSITION: maybe(number),
  }),
});
export const popularSchema = z.object({
  count: maybe(number),
  queries: z.array(querySchema),
  date_from: maybe(day),
  date_to: maybe(day),
});

export const seriesSchema = z.object({
  indicators: maybe(z.record(z.string(), maybe(z.array(z.object({ date: day, value: maybe(number) }))))).transform(
    (series) => series ?? {},
  ),
});

const importantPageSchema = z.object({
  url: z.string(),
  update_date: maybe(moscowTime),
  change_indicators: maybe(z.array(z.string())),
  indexing_status: maybe(
    z.object({ status: maybe(z.string()), http_code: maybe(number), access_date: maybe(moscowTime) }),
  ),
  search_status: maybe(
    z.object({
      title: maybe(z.string()),
      description: maybe(z.string()),
      excluded_url_status: maybe(z.string()),
      target_url: maybe(z.string()),
      last_access: maybe(moscowTime),
      bad_http_status: maybe(number),
      searchable: maybe(z.boolean()),
    }),
  ),
});
export const importantPagesSchema = z.object({ urls: z.array(importantPageSchema) });

const limitSchema = z.object({
  feature: z.string(),
  limit: number,
  used: number,
  remaining: number,
  period_start: maybe(z.string()),
  is_active: z.boolean().default(true),
  tariff_id: maybe(code),
});
export const limitsSchema = z.object({ limits: z.array(limitSchema) });

export const exportDatesSchema = z.object({ dates: z.array(day) });

export const orderAnswerSchema = z.object({
  task_id: z.string().min(1),
  free_quota_remaining: maybe(number).catch(null),
});

export const taskStatusSchema = z.object({
  download_status: z.string(),
  url: maybe(z.url({ protocol: /^https?$/ })),
  error_code: maybe(code),
  error_message: maybe(z.string()),
});

/** The export calls say `code` and `message`, the others `error_code` and `error_message`. */
export const errorSchema = z.object({
  error_code: maybe(z.string()).catch(null),
  error_message: maybe(z.string()).catch(null),
  code: maybe(z.string()).catch(null),
  message: maybe(z.string()).catch(null),
  unavailable_dates: z.array(day).catch([]),
});

export type Site = z.infer<typeof siteSchema>;
export type Summary = z.infer<typeof summarySchema>;
export type Query = z.infer<typeof querySchema>;
export type Popular = z.infer<typeof popularSchema>;
export type Series = z.infer<typeof seriesSchema>["indicators"];
export type ImportantPage = z.infer<typeof importantPageSchema>;
export type Limit = z.infer<typeof limitSchema>;
export type OrderAnswer = z.infer<typeof orderAnswerSchema>;
export type TaskStatus = z.infer<typeof taskStatusSchema>;
