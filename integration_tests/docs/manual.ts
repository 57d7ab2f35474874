import { readdirSync, readFileSync } from "node:fs";

export interface Block {
  /** Such as "docs/romi.md:12". */
  place: string;
  language: string;
  /** False for a fence marked `not-run`. */
  runs: boolean;
  text: string;
}

interface Page {
  path: string;
  /** All but the fenced blocks. */
  prose: string;
  blocks: Block[];
}

const FENCED = /^( *)```(\S*)(.*)\n([\s\S]*?)^\1```$/gm;

export function pageAt(path: string): Page {
  const markdown = readFileSync(path, "utf8");
  const blocks = Array.from(markdown.matchAll(FENCED), ({ 1: indent, 2: language, 3: mark, 4: text, index }) => ({
    place: `${path}:${markdown.slice(0, index).split("\n").length}`,
    language,
    runs: mark.trim() !== "not-run",
    text: text.replace(new RegExp(`^${indent}`, "gm"), ""),
  }));
  return { path, prose: markdown.replace(FENCED, ""), blocks };
}

export const PAGES: Page[] = [...readdirSync("."), ...readdirSync("docs").map((name) => `docs/${name}`)]
  .filter((path) => path.endsWith(".md"))
  .map(pageAt);

export function blocksIn(language: string): Block[] {
  return PAGES.flatMap(({ blocks }) => blocks).filter((block) => block.language === language);
}

export function statementsOf({ text }: Block): string[] {
  return text.split(/;$/m).filter((statement) => statement.trim());
}
