import { z } from "zod";
import { ConfigError } from "#shared/errors";
import { list, nearest, parseSettings, section, text } from "#shared/settings/values";
import type { Project } from "../project/project.ts";

const AMOUNT_CURE = "must be an amount above 0 in the currency of the cost, such as 1500.";

/** People write 1 500 and 1500,50. */
const amount = z.preprocess(
  (typed) =>
    typeof typed === "string" && /^\d[\d\s]*([.,]\d{1,2})?$/.test(typed.trim())
      ? Number(typed.replace(/\s/g, "").replace(",", "."))
      : typed,
  z.number(AMOUNT_CURE).min(0.01, AMOUNT_CURE).max(1e12, AMOUNT_CURE),
);

const goal = text(500);

const clientSchema = section({
  // A goal's name may hold a comma, so only a list of ids is split at commas.
  leads: z
    .preprocess((typed) => (typeof typed === "string" && /[^\d\s,;]/.test(typed) ? [typed] : typed), list(goal, 100))
    .optional(),
  lead_value: amount.optional(),
  revenue_goal: goal.optional(),
}).refine(
  ({ leads, lead_value: value }) => value === undefined || leads?.length,
  'has "lead_value" but no "leads". Name the goals that count as a lead.',
);

export type ClientSettings = z.infer<typeof clientSchema>;

/** Letter case and outer spaces don't tell clients or goals apart. */
export const nameKey = (name: string | undefined): string => (name ?? "").normalize().trim().toLowerCase();

/** The entries of `clients` in romi.yaml, by `nameKey`. `known` are the clients that the connections name. */
export function clientSettings({ path, outline }: Project, known: string[]): Map<string, ClientSettings> {
  const settings = new Map<string, ClientSettings>();
  for (const [name, typed] of Object.entries(outline.clients ?? {})) {
    const where = `${path}, "clients"`;
    if (!known.some((client) => nameKey(client) === nameKey(name))) {
      const named = known.filter(Boolean);
      const cure = named.length > 0 ? `Did you mean "${nearest(name, named)}"?` : 'Give its connections that "client".';
      throw new ConfigError(`${where} has "${name}", but no connection belongs to that client. ${cure}`);
    }
    if (settings.has(nameKey(name))) throw new ConfigError(`${where} has "${name}" twice. Keep one entry.`);
    settings.set(nameKey(name), parseSettings(clientSchema, typed ?? {}, `${where}, "${name}",`));
  }
  return settings;
}
