import type { Dictionary } from "./dictionary.ts";
import { english } from "./english.ts";
import { russian } from "./russian.ts";

export const LANGUAGES = { en: english, ru: russian } satisfies Record<string, Dictionary>;
export type Language = keyof typeof LANGUAGES;
