import type { z } from "zod";
import { flag, text } from "#shared/settings/values";
import { type SourceFacts, sourceSettings } from "#shared/source/settings";
import { parseHost } from "./site.ts";

export const SCOPES = ["webmaster:hostinfo", "webmaster:verify"] as const;
export const WINDOW_DAYS = 3;

export const FACTS: SourceFacts = {
  name: "yandex-webmaster",
  title: "Webmaster",
  accountKey: "host",
  formTitle: "Yandex Webmaster",
  scopes: SCOPES,
  apiUrl: "https://api.webmaster.yandex.net",
  lookbackDays: 3,
  checkDays: 365,
  windowDays: WINDOW_DAYS,
};

export const settings = sourceSettings(FACTS, {
  host: text()
    .refine(parseHost, "must be one site, such as example.ru or https://пример.рф/.")
    .meta({
      group: "account",
      title: "Site",
      description:
        "A site that is verified in Webmaster: its domain, its address or Yandex's host id. " +
        "The domain is part of the tables' names, and www counts.",
      examples: ["example.ru", "https://пример.рф/"],
    }),
  use_paid_quota: flag()
    .default(false)
    .meta({
      group: "data",
      always_show: true,
      title: "Use the paid export plan",
      description:
        "Queries by page cost one unit for each important page and day, and 100 units a day are free. " +
        "Turn this on to spend your paid plan once the free units are gone. Otherwise the rest waits for later runs.",
    }),
});

export type Config = z.infer<typeof settings>;
