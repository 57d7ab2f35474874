import { z } from "zod";
import { ConfigError } from "#shared/errors";
import { list, nearest, parseSettings, section, text } from "#shared/settings/values";
import { connectionsOf, nameKey } from "../project/connections.ts";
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

/** A client's entry under `clients` in romi.yaml. */
export function clientSettings({ path, outline }: Project, client: string): ClientSettings {
  const [entry, second] = Object.entries(outline.clients ?? {}).filter(([name]) => nameKey(name) === nameKey(client));
  if (second) throw new ConfigError(`${path}, "clients" has "${second[0]}" twice. Keep one entry.`);
  return entry ? parseSettings(clientSchema, entry[1] ?? {}, `${path}, "clients", "${entry[0]}",`) : {};
}

/** A warning for each entry under `clients` that no connection names. Its client has left, or its name is mistyped. */
export function strayEntries(project: Project): string[] {
  const known = connectionsOf(project).map(({ client = "" }) => client);
  const named = known.filter(Boolean);
  return Object.keys(project.outline.clients ?? {})
    .filter((name) => !known.some((client) => nameKey(client) === nameKey(name)))
    .map((name) => {
      const cure = named.length > 0 ? `Did you mean "${nearest(name, named)}"?` : 'Give its connections that "client".';
      return `${project.path}, "clients" has "${name}", but no connection belongs to that client, so its settings are not used. ${cure} If the client has left, remove the entry.`;
    });
}
