import { FIRST_PHRASES, phrase } from "./phrases.ts";
import { settingFor } from "./settings.ts";
import { originOf } from "./sites.ts";
import { hasTraffic, randomFor, type Traffic } from "./traffic.ts";

interface Region {
  id: number;
  name: string;
}

export const REGIONS: readonly Region[] = [
  { id: 225, name: "Россия" },
  { id: 213, name: "Москва" },
  { id: 2, name: "Санкт-Петербург" },
  { id: 1, name: "Москва и Московская область" },
  { id: 43, name: "Казань" },
  { id: 54, name: "Екатеринбург" },
  { id: 11111, name: "Республика Башкортостан" },
];

export interface SerpRow {
  date: string;
  host: string;
  path: string;
  query: string;
  region_id: number | null;
  region_name: string;
  clicks: number;
  impressions: number;
  position: number | null;
}

/** One name for a page, however its non-ASCII letters are spelled. */
export function decodedPath(path: string): string {
  return path.replace(/(?:%[89a-f][0-9a-f])+/gi, (run) => Buffer.from(run.replaceAll("%", ""), "hex").toString());
}

export function encodedPath(path: string): string {
  return path.replace(/\P{ASCII}+/gu, (run) => Buffer.from(run).toString("hex").toUpperCase().replace(/../g, "%$&"));
}

/** Each query is seen in two regions, and the first 80 rows hold every awkward phrase. */
export function* serpRows(traffic: Traffic, orderedPath: string, date: string): Generator<SerpRow> {
  const { settings } = traffic;
  const page = decodedPath(orderedPath);
  const path = { "as-ordered": orderedPath, encoded: encodedPath(orderedPath), decoded: page }[settings.filePaths];
  const host = originOf(traffic.site);
  const count = hasTraffic(traffic, date) ? settingFor(settings.exportRows, page, date) : 0;
  const random = randomFor(traffic, date, "export", page);
  const start = random.int(0, FIRST_PHRASES - 1);

  for (let row = 0; row < count; row++) {
    const nth = Math.floor(row / 2);
    const text = phrase(nth < FIRST_PHRASES ? (start + nth) % FIRST_PHRASES : nth);
    const region = settings.emptyFields && row % 8 === 1 ? undefined : REGIONS[(start + row) % REGIONS.length];
    const impressions = random.int(1, 40);
    const position = random.int(10, 250) / 10;
    yield {
      date,
      host,
      path,
      query: settings.lineBreaksInQueries && nth % 4 === 1 ? `${text}\nвелосалон рядом` : text,
      region_id: region?.id ?? null,
      region_name: region?.name ?? "",
      clicks: Math.floor(impressions * 0.1 * random.next()) + (random.chance(0.05) ? 2 : 0),
      impressions,
      position: settings.emptyFields && row % 8 === 2 ? null : position,
    };
  }
}
