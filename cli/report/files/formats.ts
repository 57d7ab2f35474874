// scripts/build.mjs bundles this module apart from romi, so that only `report --out` spends time on its libraries.
export { page as html } from "./html/page.ts";
export { workbook as xlsx } from "./workbook.ts";
