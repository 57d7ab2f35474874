import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { clickhouseRomi } from "#destination/destination";
import { yandexDirect } from "#sources/yandex-direct/source";
import { yandexMetricaLogs } from "#sources/yandex-metrica-logs/source";
import { yandexWebmaster } from "#sources/yandex-webmaster/source";
import {
  directColumns,
  directExtraColumns,
  directFields,
  metricaColumns,
  metricaFields,
  webmasterColumns,
} from "./columns.ts";
import { settingsTable } from "./settings.ts";

/** By page, the text of each `<!-- generated: NAME -->` block. */
export const GENERATED: Record<string, Record<string, string>> = {
  "docs/yandex-direct.md": {
    settings: settingsTable(yandexDirect),
    columns: directColumns(),
    "extra tables": directExtraColumns(),
  },
  "docs/yandex-direct-fields.md": { fields: directFields() },
  "docs/yandex-webmaster.md": { settings: settingsTable(yandexWebmaster), columns: webmasterColumns() },
  "docs/yandex-metrica-logs.md": { settings: settingsTable(yandexMetricaLogs), columns: metricaColumns() },
  "docs/yandex-metrica-fields.md": { visits: metricaFields("visits"), hits: metricaFields("hits") },
  "docs/destination-clickhouse.md": { settings: settingsTable(clickhouseRomi) },
};

function formatted(markdown: string): string {
  const biome = ["node_modules/@biomejs/biome/bin/biome", "format", "--stdin-file-path=page.md"];
  return execFileSync(process.execPath, biome, { input: `${markdown}\n`, encoding: "utf8" });
}

/** The page as it should be, with its generated blocks up to date. */
export function freshPage(path: string): string {
  let page = readFileSync(path, "utf8");
  for (const [name, text] of Object.entries(GENERATED[path] ?? {})) {
    const [start, end] = [`<!-- generated: ${name} -->`, "<!-- /generated -->"];
    const block = new RegExp(`${start}.*?${end}`, "s");
    if (!block.test(page)) throw new Error(`${path} has no place for its ${name}. Add ${start} and ${end}.`);
    page = page.replace(block, () => `${start}\n\n${formatted(text)}\n${end}`);
  }
  return page;
}
