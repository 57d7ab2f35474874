import { writeFileSync } from "node:fs";
import { freshPage, GENERATED } from "./pages.ts";

for (const path of Object.keys(GENERATED)) writeFileSync(path, freshPage(path));
