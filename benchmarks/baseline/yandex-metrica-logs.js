// Metrica's visits as one would load them with the kit: a streamed download, csv-parse, an object for each row.
const { pipeline } = require("node:stream");
const { setTimeout: sleep } = require("node:timers/promises");
const axios = require("axios");
const { parse } = require("csv-parse");
const { AirbyteStreamBase } = require("faros-airbyte-cdk");
const { runSource } = require("./source.js");

const ESCAPES = { t: "\t", n: "\n", r: "\r", "\\": "\\", "'": "'" };
const QUOTED_ITEM = /'((?:[^'\\]|\\.)*)'/g;

const unescaped = (text) =>
  text.includes("\\") ? text.replace(/\\(.)/g, (pair, sign) => ESCAPES[sign] ?? pair) : text;
const timeOf = (cell) => cell.replace(" ", "T").padEnd(19, ":00");

function itemsOf(cell) {
  if (cell.length <= 2) return [];
  const list = cell.startsWith("[\\'") ? unescaped(cell) : cell;
  if (list[1] !== "'") return list.slice(1, -1).split(",");
  return Array.from(list.matchAll(QUOTED_ITEM), (match) => unescaped(match[1]));
}

/** 64-bit ids and money stay strings. */
function converterOf({ type, array }) {
  let convert = Number;
  if (type === "DateTime") convert = timeOf;
  else if (["String", "Date", "UInt64", "Int64", "FloatMoney"].includes(type)) convert = String;
  if (array) return (cell) => itemsOf(cell).map(convert);
  if (type === "String") return unescaped;
  return (cell) => (cell === "" ? null : convert(cell));
}

class Rows extends AirbyteStreamBase {
  constructor(logger, config) {
    super(logger);
    this.config = config;
    this.api = axios.create({
      baseURL: `${config.api_url}/management/v1/counter/${config.counter_id}`,
      headers: { Authorization: `OAuth ${config.access_token}` },
    });
  }

  get primaryKey() {
    return "VisitID";
  }

  getJsonSchema() {
    return { type: "object" };
  }

  async preparedLog() {
    const { start_date: date1, end_date: date2, columns } = this.config;
    const fields = columns.map(({ name }) => name).join();
    const params = { source: "visits", attribution: "CROSS_DEVICE_LAST_SIGNIFICANT", date1, date2, fields };
    const id = (await this.api.post("logrequests", null, { params })).data.log_request.request_id;
    for (;;) {
      const log = (await this.api.get(`logrequest/${id}`)).data.log_request;
      if (log.status === "processed") return log;
      if (log.status !== "created") throw new Error(`Log ${id} is ${log.status}.`);
      await sleep(1000);
    }
  }

  async *readRecords() {
    const names = this.config.columns.map(({ column }) => column);
    const converters = this.config.columns.map(converterOf);
    const { request_id: id, parts } = await this.preparedLog();
    for (const { part_number: part } of parts) {
      const { data } = await this.api.get(`logrequest/${id}/part/${part}/download`, { responseType: "stream" });
      for await (const cells of pipeline(data, parse({ delimiter: "\t", from_line: 2 }), () => {})) {
        const visit = { Counter: this.config.counter_id };
        for (let n = 0; n < names.length; n++) visit[names[n]] = converters[n](cells[n]);
        yield visit;
      }
    }
    await this.api.post(`logrequest/${id}/clean`);
  }
}

runSource(
  "yandex-metrica-logs",
  {
    access_token: "string",
    api_url: "string",
    counter_id: "integer",
    start_date: "string",
    end_date: "string",
    columns: "array",
  },
  Rows,
);
