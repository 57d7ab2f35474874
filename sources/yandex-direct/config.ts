import { z } from "zod";
import { address, bare, choice, digits, flag, list, percent, section, text, token } from "#shared/settings/values";
import { type SourceFacts, sourceSettings } from "#shared/source/settings";
import { directLogin } from "./login.ts";
import { DEFAULT_FIELDS, EXCLUDED_BY, EXTRA_TABLES, FIELDS, isOlderTwin, OLDER_TWINS } from "./report/fields.ts";

const WINDOW_DAYS = 7;

const RETIRED_MODELS: Record<string, string> = { FC: "FCCD", LSC: "LSCCD", LYDC: "AUTO", LYDCCD: "AUTO" };

const login = text(100)
  .refine((typed) => /^[!-~]+$/.test(directLogin(typed)), "must be a Yandex login in Latin letters, with no spaces.")
  .overwrite(directLogin);

const field = z.preprocess((typed, context) => {
  const [name, required] = Object.entries(EXCLUDED_BY).find(([known]) => bare(known) === bare(String(typed))) ?? [];
  if (name)
    context.addIssue(
      `can't be ${name}: Direct does not give it beside ${required}, which is always loaded. Remove it.`,
    );
  if (/^(search)?quer(y|ies)$/.test(bare(String(typed)))) {
    context.addIssue(
      'can\'t be Query: search queries have a table of their own. Add search_queries to "extra_tables".',
    );
  }
  return typed;
}, choice(FIELDS));

const currency = text(20)
  .overwrite((code) => code.toUpperCase())
  .refine((code) => Intl.supportedValuesOf("currency").includes(code), "must be a currency code such as USD or EUR.");

const vat = section({
  mode: choice(["none", "add", "subtract"])
    .default("none")
    .meta({
      always_show: true,
      title: "Mode",
      description:
        "none: cost without VAT. add: cost is asked without VAT, and VAT is added. " +
        "subtract: cost is asked with VAT, and VAT is taken out.",
    }),
  rate: percent()
    .refine((rate) => rate === 0 || rate >= 1, "is ambiguous: it is in percent, so write 22 for 22%, not 0.22.")
    .optional()
    .meta({
      title: "Rate, in percent",
      description: "Leave it empty for the legal rate on each row's date (accounts in RUB, KZT, BYN and UZS).",
      examples: [22],
    }),
}).refine(({ mode, rate }) => mode !== "none" || !rate, 'has a rate but no mode. Set "mode" to add or subtract.');

const rates = section({
  openexchangerates_app_id: token()
    .optional()
    .meta({ title: "Open Exchange Rates app id", description: "With it, Open Exchange Rates is asked first." }),
  oanda_api_key: token()
    .optional()
    .meta({ title: "OANDA API key", description: "With it, OANDA is asked before the Bank of Russia." }),
  openexchangerates_url: address()
    .default("https://openexchangerates.org")
    .meta({ title: "Open Exchange Rates address", description: "Scheme and host." }),
  oanda_url: address()
    .default("https://web-services.oanda.com")
    .meta({ title: "OANDA address", description: "Scheme and host." }),
  cbr_url: address()
    .default("https://www.cbr.ru")
    .meta({ title: "Bank of Russia address", description: "Scheme and host." }),
});

function tag(name: string, example: string): z.ZodOptional<z.ZodType<string>> {
  const description = `Replaces ${name}. Macros such as {campaign_id} are filled in.`;
  return text()
    .optional()
    .meta({ title: name, description, examples: [example] });
}

const tags = {
  source: tag("utm_source", "yandex"),
  medium: tag("utm_medium", "cpc"),
  campaign: tag("utm_campaign", "{campaign_id}"),
};

const campaignTags = list(
  section({ campaign_id: digits().meta({ title: "Campaign number", description: "As Direct shows it." }), ...tags }),
  10_000,
).superRefine((entries, context) => {
  const seen = new Set<string>();
  for (const { campaign_id: id } of entries) {
    if (seen.has(id)) context.addIssue(`lists campaign ${id} twice. Keep one entry.`);
    seen.add(id);
  }
});

export const FACTS: SourceFacts = {
  name: "yandex-direct",
  title: "Direct",
  accountKey: "login",
  accessSteps: [
    "For Direct, also apply for API access for this application, in Direct's API settings. The review takes up to " +
      "7 days, and Direct refuses its tokens until then; the other services work at once.",
    "For Direct, the login that gets the token must also accept the API agreement, on that same page.",
  ],
  formTitle: "Yandex Direct",
  scopes: ["direct:api"],
  apiUrl: "https://api.direct.yandex.com",
  lookbackDays: WINDOW_DAYS,
  checkDays: 365,
  windowDays: WINDOW_DAYS,
};

export const settings = sourceSettings(FACTS, {
  login: login.meta({
    group: "account",
    title: "Advertiser's login",
    description: "The Direct account to load. With an agency's or a managing account's token, the client's login.",
    examples: ["acme-shop"],
  }),
  fields: list(field, 100).default(DEFAULT_FIELDS).meta({
    group: "data",
    always_show: true,
    title: "Report fields",
    description:
      "These replace the default fields. Date, Cost, Clicks, Impressions and the UTM tags are always loaded. Each segment multiplies rows.",
  }),
  extra_fields: list(field, 100).optional().meta({
    group: "data",
    title: "Further report fields",
    description: "Loaded on top of the report fields, or of their default.",
  }),
  extra_tables: list(choice(EXTRA_TABLES), 10).optional().meta({
    group: "data",
    always_show: true,
    title: "Further tables",
    description: "Cost by search query, and by placement. Direct keeps search queries for only 180 days.",
  }),
  goals: list(digits(), 10)
    .optional()
    .meta({
      group: "data",
      title: "Metrica goals",
      description:
        "Up to 10 goal numbers. Conversions, ConversionRate, CostPerConversion, GoalsRoi and Revenue then get a " +
        "column for each goal and attribution model. If none of them is chosen, Conversions is loaded.",
    }),
  attribution_models: list(
    choice(["LC", "FCCD", "LSCCD", "AUTO"], (typed) => RETIRED_MODELS[typed.toUpperCase()]),
    8,
  )
    .optional()
    .meta({
      group: "data",
      title: "Attribution models",
      description:
        "For the goals. LC: last click, used if none is chosen. FCCD: first click, cross-device. " +
        "LSCCD: last significant click, cross-device. AUTO: automatic.",
    }),
  vat: vat
    .prefault({})
    .meta({ group: "data", always_show: true, title: "VAT", description: "Whether cost includes VAT." }),
  convert_to: list(currency, 10).optional().meta({
    group: "data",
    title: "Convert cost to",
    description: "Currency codes such as USD. Each adds a column with the cost at the rate of the row's date.",
  }),
  utm: section(tags).optional().meta({
    group: "data",
    title: "UTM tags for all campaigns",
    description: "These replace the tags of the links.",
  }),
  campaign_utm: campaignTags.optional().meta({
    group: "data",
    title: "UTM tags for single campaigns",
    description: "These win over the tags for all campaigns, tag by tag.",
  }),
  rates: rates.prefault({}).meta({
    group: "advanced",
    title: "Exchange rates",
    description: "With no key, rates come from the Bank of Russia.",
  }),
  use_operator_units: flag().default(false).meta({
    group: "advanced",
    title: "Spend the agency's points",
    description: "Looking up ads costs API points. An agency can spend its own instead of the client's.",
  }),
})
  .refine((config) => !config.attribution_models?.length || config.goals?.length, {
    path: ["attribution_models"],
    error: 'work only with goals. Add "goals", or remove the models.',
  })
  .superRefine(({ fields, extra_fields: extra = [] }, context) => {
    const chosen = [...fields, ...extra];
    const [newer, older] = [chosen.find((name) => name in OLDER_TWINS), chosen.find(isOlderTwin)];
    const message = `can't give both ${newer} and ${older}. Keep the Criterion… fields only.`;
    if (newer && older)
      context.addIssue({ code: "custom", path: [extra.includes(older) ? "extra_fields" : "fields"], message });
  });

export type Config = z.infer<typeof settings>;
