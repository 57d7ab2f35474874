/** The labels of money columns. */
export const WITH_VAT = "with VAT";
export const WITHOUT_VAT = "without VAT";
/** A rate was taken out that is not the legal one on every day, so some VAT may be left, or too much be gone. */
export const FIXED_RATE_SUBTRACTED = "VAT subtracted at a fixed rate";

/** What a setting can make of a column. The list is closed, so that a meaning can be told from a person's comment. */
export const MEANING = new RegExp(
  `^((${WITH_VAT}|${WITHOUT_VAT}|${FIXED_RATE_SUBTRACTED})(, \\w+)?|attribution \\w+)$`,
);

const SEPARATOR = "; ";

/** The meaning that a column's comment notes, if any. */
export function meaningIn(comment: string): string | undefined {
  return comment.split(SEPARATOR).find((part) => MEANING.test(part));
}

/** The comment with this meaning in place of an earlier one. A person's own words stay. */
export function withMeaning(comment: string, meaning: string): string {
  return [...comment.split(SEPARATOR).filter((part) => part && !MEANING.test(part)), meaning].join(SEPARATOR);
}

/**
 * The meaning of a column whose comment notes `noted`, once rows with `meaning` are added to it, or `undefined` if one
 * column can't hold both. `former` is what the first release noted, wrongly, for the settings of the new rows.
 */
export function jointMeaning(noted: string | undefined, meaning: string, former?: string): string | undefined {
  if (noted === undefined) return meaning;
  // A person may have written "with VAT" and left the currency out.
  const isNoted = (label: string): boolean => `${label},`.startsWith(`${noted},`);
  if (isNoted(meaning) || (former && isNoted(former))) return meaning;
  // The rate to subtract may change. The label of a fixed rate then stays, as it is true of the older rows.
  const fixed = meaning.replace(WITHOUT_VAT, FIXED_RATE_SUBTRACTED);
  return isNoted(fixed) || isNoted(meaning.replace(FIXED_RATE_SUBTRACTED, WITHOUT_VAT)) ? fixed : undefined;
}
