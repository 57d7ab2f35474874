import { existsSync } from "node:fs";
import { mkdir, readdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { ConfigError } from "#shared/errors";
import { FITTER } from "#simulator/fitter";
import { SHOP } from "#simulator/shop";

const FIRST_LINE = '# Written by "romi demo", which replaces this file and its warehouse. The data is simulated.';
export const DEMO_DATABASE = "romi_demo";

/** Every address is the simulator's, so that nothing done with this file can reach Yandex. */
function configText(url: string, startDate: string): string {
  const common = (client: string): string => `access_token: ${SHOP.token}\n    api_url: ${url}\n    client: ${client}`;
  const { form, call, paid } = FITTER.goals;
  return `${FIRST_LINE}
warehouse: { url: "file:./warehouse", database: ${DEMO_DATABASE} }
connections:
  - source: yandex-direct
    connection_id: 1
    login: ${SHOP.login}
    start_date: ${startDate}
    extra_tables: [search_queries, placements]
    convert_to: [USD]
    rates: { cbr_url: "${url}", openexchangerates_url: "${url}", oanda_url: "${url}" }
    ${common(SHOP.name)}
  - source: yandex-metrica-logs
    connection_id: 2
    counter_id: ${SHOP.counterId}
    start_date: ${startDate}
    ${common(SHOP.name)}
  - source: yandex-webmaster
    connection_id: 3
    host: ${SHOP.site}
    start_date: ${startDate}
    ${common(SHOP.name)}
  - source: yandex-direct
    connection_id: 4
    login: ${FITTER.login}
    start_date: ${startDate}
    extra_tables: [search_queries, placements]
    ${common(FITTER.name)}
  - source: yandex-metrica-logs
    connection_id: 5
    counter_id: ${FITTER.counterId}
    start_date: ${startDate}
    ${common(FITTER.name)}
clients:
  ${FITTER.name}: { leads: [${form.id}, ${call.id}], revenue_goal: ${paid.id} }
`;
}

/** Whether it has only lines that the demo writes, apart from their port and dates. An edited one is the user's. */
function isOurs(text: string): boolean {
  const linesOf = (config: string): string[] => config.replace(/\d+/g, "0").split("\n");
  const ours = new Set(linesOf(configText("http://127.0.0.1:1", "2000-01-01")));
  return text.startsWith(FIRST_LINE) && linesOf(text).every((line) => ours.has(line));
}

/** Writes the demo's romi.yaml, unless the folder holds anything of the user's. */
export async function writeDemoConfig(folder: string, url: string, startDate: string): Promise<string> {
  const path = join(folder, "romi.yaml");
  await mkdir(folder, { recursive: true });
  const free = existsSync(path) ? isOurs(await readFile(path, "utf8")) : (await readdir(folder)).length === 0;
  if (!free) {
    throw new ConfigError(`${folder} holds files that the demo did not write. Name an empty or new folder with --dir.`);
  }
  await writeFile(path, configText(url, startDate));
  return path;
}
