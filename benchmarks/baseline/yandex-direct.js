// Direct's cost as one would load it with the kit. Its reports never quote a cell, so lines are split without csv-parse,
// which would be slower.
const { randomUUID } = require("node:crypto");
const { setTimeout: sleep } = require("node:timers/promises");
const axios = require("axios");
const { AirbyteStreamBase } = require("faros-airbyte-cdk");
const { XMLParser } = require("fast-xml-parser");
const { chunk } = require("lodash");
const { runSource } = require("./source.js");

// biome-ignore format: a list
const FIELDS = [
  "Date", "CampaignId", "CampaignName", "CampaignUrlPath", "AdGroupId", "AdGroupName", "AdId", "Criterion",
  "CriterionId", "CriterionType", "Cost", "Clicks", "Impressions",
];
const TAGS = ["utm_source", "utm_medium", "utm_campaign", "utm_content", "utm_term", "utm_id"];
const ROWS_PER_LOOK_UP = 10_000;

const isPhrase = (row) => row.CriterionType === "KEYWORD" || row.CriterionType === "AUTOTARGETING";
const MACROS = {
  "{campaign_id}": (row) => row.CampaignId,
  "{gbid}": (row) => row.AdGroupId,
  "{ad_id}": (row) => row.AdId,
  "{keyword}": (row) => (isPhrase(row) ? row.Criterion.split(" -")[0] : ""),
  "{param1}": (row, keywords) => (isPhrase(row) ? keywords.get(row.CriterionId) : ""),
};

const LOOK_UPS = {
  campaigns: {
    params: {
      FieldNames: ["Id"],
      UnifiedCampaignFieldNames: ["TrackingParams"],
      TextCampaignFieldNames: ["TrackingParams"],
    },
    textOf: (campaign) => (campaign.UnifiedCampaign ?? campaign.TextCampaign)?.TrackingParams,
  },
  adgroups: { params: { FieldNames: ["Id", "TrackingParams"] }, textOf: (group) => group.TrackingParams },
  ads: {
    params: { FieldNames: ["Id"], TextAdFieldNames: ["Href"], ResponsiveAdFieldNames: ["Href"] },
    textOf: (ad) => (ad.TextAd ?? ad.ResponsiveAd)?.Href,
  },
  keywords: { params: { FieldNames: ["Id", "UserParam1"] }, textOf: (keyword) => keyword.UserParam1 },
};

function fixedPoint(decimal, digits) {
  const [whole, fraction = ""] = decimal.split(/[.,]/);
  return BigInt(whole + fraction.padEnd(digits, "0"));
}

function scaled(micros, [numerator, denominator]) {
  const digits = ((micros * numerator + denominator / 2n) / denominator).toString().padStart(7, "0");
  return `${digits.slice(0, -6)}.${digits.slice(-6)}`;
}

function rowOf(line) {
  const cells = line.split("\t");
  const row = {};
  for (let n = 0; n < FIELDS.length; n++) row[FIELDS[n]] = cells[n] === "--" ? null : cells[n];
  return row;
}

class Rows extends AirbyteStreamBase {
  known = { campaigns: new Map(), adgroups: new Map(), ads: new Map(), keywords: new Map() };
  templates = new Map();
  factors = new Map();

  constructor(logger, config) {
    super(logger);
    this.config = config;
    this.api = axios.create({
      baseURL: `${config.api_url}/json/v501`,
      headers: { Authorization: `Bearer ${config.access_token}`, "Client-Login": config.login },
    });
  }

  get primaryKey() {
    return undefined;
  }

  getJsonSchema() {
    return { type: "object" };
  }

  async report() {
    const params = {
      SelectionCriteria: { DateFrom: this.config.start_date, DateTo: this.config.end_date },
      FieldNames: FIELDS,
      OrderBy: ["Date", "CampaignId", "AdGroupId", "AdId"].map((Field) => ({ Field })),
      ReportName: randomUUID(),
      ReportType: "CUSTOM_REPORT",
      DateRangeType: "CUSTOM_DATE",
      Format: "TSV",
      IncludeVAT: "NO",
    };
    const headers = {
      skipReportHeader: true,
      skipColumnHeader: true,
      skipReportSummary: true,
    };
    for (;;) {
      const response = await this.api.post("reports", { params }, { headers, responseType: "stream" });
      if (response.status === 200) return response.data.setEncoding("utf8");
      response.data.resume();
      await sleep(1000 * response.headers.retryin);
    }
  }

  async *batches() {
    let rows = [];
    let rest = "";
    for await (const text of await this.report()) {
      const lines = (rest + text).split("\n");
      rest = lines.pop();
      for (const line of lines) rows.push(rowOf(line));
      if (rows.length < ROWS_PER_LOOK_UP) continue;
      yield rows;
      rows = [];
    }
    yield rows;
  }

  async lookUp(service, rows, field) {
    const known = this.known[service];
    const { params, textOf } = LOOK_UPS[service];
    const ids = [...new Set(rows.map((row) => row[field]))].filter((id) => id && !known.has(id));
    for (const Ids of chunk(ids, service === "campaigns" ? 1000 : 10_000)) {
      const body = { method: "get", params: { SelectionCriteria: { Ids }, ...params } };
      const { data } = await this.api.post(service, body, { responseType: "text" });
      // JSON.parse would round the ids.
      const { result } = JSON.parse(data.replace(/"Id":\s*(\d+)/g, '"Id":"$1"'));
      for (const id of Ids) known.set(id, "");
      for (const found of Object.values(result)[0] ?? []) known.set(found.Id, textOf(found) ?? "");
    }
  }

  /** The tags of a row's ad, with their macros still in them. */
  templateOf(row) {
    const key = row.AdId ?? row.CampaignId;
    if (!this.templates.has(key)) {
      const { campaigns, adgroups, ads } = this.known;
      const link = row.AdId ? ads.get(row.AdId) : row.CampaignUrlPath;
      const ofLink = new URLSearchParams(link ? new URL(link).search : "");
      const ofBlock = new URLSearchParams(adgroups.get(row.AdGroupId) || campaigns.get(row.CampaignId));
      this.templates.set(
        key,
        TAGS.map((tag) => ofBlock.get(tag) ?? ofLink.get(tag) ?? ""),
      );
    }
    return this.templates.get(key);
  }

  /** What a day's cost is multiplied by for each money column, as exact fractions. */
  async factorsOn(day) {
    const url = `${this.config.rates.cbr_url}/scripts/XML_daily.asp?date_req=${day.split("-").reverse().join("/")}`;
    const { Valute } = new XMLParser({ parseTagValue: false }).parse((await axios.get(url)).data).ValCurs;
    const gross = day < "2026-01-01" ? 120n : 122n;
    const converted = this.config.convert_to.map((code) => {
      const { Nominal, Value } = Valute.find(({ CharCode }) => CharCode === code);
      return [`cost_converted_${code.toLowerCase()}`, [gross * fixedPoint(Nominal, 4), 100n * fixedPoint(Value, 4)]];
    });
    return [["cost", [gross, 100n]], ...converted];
  }

  recordOf(row) {
    const record = {
      stats_day: row.Date,
      clicks: Number(row.Clicks),
      impressions: Number(row.Impressions),
      campaign_id: row.CampaignId,
      campaign_name: row.CampaignName,
      ad_group_id: row.AdGroupId,
      ad_group_name: row.AdGroupName,
      ad_id: row.AdId,
      criterion: row.Criterion,
      criterion_id: row.CriterionId,
    };
    const fill = (macro) => MACROS[macro]?.(row, this.known.keywords) ?? macro;
    const template = this.templateOf(row);
    for (let n = 0; n < TAGS.length; n++) {
      record[TAGS[n]] = template[n].includes("{") ? template[n].replace(/\{\w+\}/g, fill) : template[n];
    }
    const micros = BigInt(row.Cost ?? 0);
    for (const [column, factor] of this.factors.get(row.Date)) record[column] = scaled(micros, factor);
    return record;
  }

  async *readRecords() {
    for await (const rows of this.batches()) {
      await this.lookUp("campaigns", rows, "CampaignId");
      await this.lookUp("adgroups", rows, "AdGroupId");
      await this.lookUp("ads", rows, "AdId");
      const withParameters = rows.filter((row) => this.templateOf(row).some((tag) => tag.includes("{param1}")));
      await this.lookUp("keywords", withParameters, "CriterionId");
      for (const row of rows) {
        if (!this.factors.has(row.Date)) this.factors.set(row.Date, await this.factorsOn(row.Date));
        yield this.recordOf(row);
      }
    }
  }
}

runSource(
  "yandex-direct",
  {
    access_token: "string",
    api_url: "string",
    login: "string",
    start_date: "string",
    end_date: "string",
    convert_to: "array",
    rates: "object",
  },
  Rows,
);
