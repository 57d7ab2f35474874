/** What a setting can make of a column. The list is closed, so that a meaning can be told from a person's comment. */
export const MEANING = /^(with(out)? VAT(, \w+)?|attribution \w+)$/;

const SEPARATOR = "; ";

/** The meaning that a column's comment notes, if any. */
export function meaningIn(comment: string): string | undefined {
  return comment.split(SEPARATOR).find((part) => MEANING.test(part));
}

/** The comment with this meaning in place of an earlier one. A person's own words stay. */
export function withMeaning(comment: string, meaning: string): string {
  return [...comment.split(SEPARATOR).filter((part) => part && !MEANING.test(part)), meaning].join(SEPARATOR);
}
