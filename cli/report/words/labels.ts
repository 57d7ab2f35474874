// What rows and columns are called, in a terminal and in files alike.
import type { Column } from "../columns.ts";
import type { Note } from "../model.ts";
import type { Dictionary } from "./dictionary.ts";

/** A name that several campaigns bear, as those of two logins may, gets the id in front. */
export function campaignLabels(
  words: Dictionary,
  campaigns: [id: string, name: string][],
): (id: string, name: string) => string {
  const idOf = new Map(campaigns.map(([id, name]) => [name, id]));
  const shared = new Set(campaigns.filter(([id, name]) => idOf.get(name) !== id).map(([, name]) => name));
  return (id, name) => {
    if (!name) return id ? words.campaignNumber(id) : words.labels.noCampaign;
    return shared.has(name) ? `${id} ${name}` : name;
  };
}

export const fullName = (words: Dictionary, column: Column): string =>
  words.fullColumns[column] ?? words.columns[column];

/** The fact and its cure, for whoever runs romi. */
export const wholeNote = (words: Dictionary, note: Note): string => words.note(note).join(" ");
