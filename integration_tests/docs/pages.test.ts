import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { describe, expect, it } from "vitest";
import type { Host } from "#cli/host";
import { channelsOf } from "#cli/notices/channels";
import { connectionsOf } from "#cli/project/connections";
import { openProject } from "#cli/project/project";
import { warehouseSettingsOf } from "#cli/project/warehouse";
import { sourceNamed } from "#cli/sources";
import { parseWarehouseConfig } from "#destination/config";
import { cursorSchema } from "#shared/days/cursor";
import { scripts, version } from "../../package.json";
import { freshPage, GENERATED } from "../../scripts/docs/pages.ts";
import { scratchDirectory } from "../support/executables.ts";
import { blocksIn, PAGES, pageAt } from "./manual.ts";

/** As GitHub makes them from headings. */
function anchorsOf(path: string): string[] {
  return Array.from(pageAt(path).prose.matchAll(/^#+ (.+)$/gm), ([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\d_ -]/gu, "")
      .replaceAll(" ", "-"),
  );
}

function linksOf(path: string): { file: string; anchor?: string }[] {
  return Array.from(pageAt(path).prose.matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)/g), ([, file, anchor]) => ({
    file: file ? join(dirname(path), file) : path,
    anchor,
  }));
}

describe("the manual", () => {
  it.each(Object.keys(GENERATED))("has today's settings and columns in %s", (path) => {
    expect(readFileSync(path, "utf8"), `${path} is stale. Run "npm run docs"`).toBe(freshPage(path));
  });

  it.each(PAGES)("links only to what exists from $path", ({ path }) => {
    const broken = linksOf(path).filter(
      ({ file, anchor }) => !existsSync(file) || (anchor && !anchorsOf(file).includes(anchor)),
    );
    expect(broken).toEqual([]);
  });

  it("lists every page in the README", () => {
    const listed = ["README.md", ...linksOf("README.md").map(({ file }) => file)];
    expect(PAGES.map(({ path }) => path).filter((path) => !listed.includes(path))).toEqual([]);
  });

  it("names only npm scripts, image tags and source files that exist", () => {
    const text = PAGES.map(({ path }) => readFileSync(path, "utf8")).join("\n");
    const all = (pattern: RegExp) => [...new Set(Array.from(text.matchAll(pattern), ([, found]) => found))];
    expect(Object.keys(scripts)).toEqual(expect.arrayContaining(all(/npm run (?:--silent )?([\w:]+)/g)));
    expect(all(/romi\/[\w-]+:(\d+\.\d+\.\d+)/g)).toEqual([version]);
    expect(all(/`([\w-]+\/[\w/-]+\.(?:ts|mjs))`/g).filter((path) => !existsSync(path))).toEqual([]);
  });

  it("has no block in a language that these tests would pass over", () => {
    const known = ["sh", "sql", "json", "yaml", "text", ""];
    expect(PAGES.flatMap(({ blocks }) => blocks).filter(({ language }) => !known.includes(language))).toEqual([]);
  });
});

describe("the sample configs", () => {
  const files = (ending: string) =>
    readdirSync("examples")
      .filter((name) => name.endsWith(ending))
      .map((name) => ({ place: `examples/${name}`, text: readFileSync(`examples/${name}`, "utf8") }));

  /** A file or page is named after what it shows. */
  function parserFor(place: string): (value: unknown) => unknown {
    const name = basename(place).replace(/\..*/, "");
    if (name === "architecture") return cursorSchema.strict().parse;
    return sourceNamed(name)?.prepare ?? parseWarehouseConfig;
  }

  it.each([...files(".json"), ...blocksIn("json")])("are taken by their connector: $place", ({ place, text }) => {
    expect(() => parserFor(place)(JSON.parse(text.replaceAll("…", "x")))).not.toThrow();
  });

  it.each([...files(".yaml"), ...blocksIn("yaml")])("are taken by romi: $place", async ({ text }) => {
    const cwd = scratchDirectory();
    writeFileSync(join(cwd, "romi.yaml"), text);
    const env = { YANDEX_TOKEN: "token", SMTP_PASSWORD: "secret", BOT_TOKEN: "1:a", HOOK_URL: "http://127.0.0.1/a" };
    const project = await openProject({ cwd, env } as Host, {});
    expect(connectionsOf(project).length > 0).toBe(text.includes("connections:"));
    expect(() => [warehouseSettingsOf(project), channelsOf(project)]).not.toThrow();
  });
});
