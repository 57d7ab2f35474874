export const TAGS = ["source", "medium", "campaign", "content", "term", "id"] as const;
type Tag = (typeof TAGS)[number];

/** A placeholder in a tag, such as `{keyword}`, which Direct fills at the click. */
export interface Macro {
  /** In lower case, without braces. `#` stands for a keyword template. */
  name: string;
  /** What stays if nothing can fill it. */
  written: string;
}

/** Decoded text and macros. */
type TagValue = readonly (string | Macro)[];
export type Tags = Partial<Record<Tag, TagValue>>;

const MACRO = /(\{\w+\})/;
const MACRO_OR_TEMPLATE = /(\{\w+\}|#[^#]*#)/;
/** All before the fragment. `#some words#` is a keyword template; any other `#` starts the fragment. */
const BEFORE_FRAGMENT = /^(?:[^#]+|#[^#&=?/]*#)*/;
const TAG_NAMES = new Map(TAGS.map((tag) => [`utm_${tag}`, tag]));

/** A stray `%` stays. Node's own decoders throw on it, or garble the Cyrillic letters around it. */
function decoded(text: string): string {
  return text
    .replaceAll("+", " ")
    .replace(/(?:%[\da-f]{2})+/gi, (bytes) => Buffer.from(bytes.replaceAll("%", ""), "hex").toString());
}

/** Direct encodes what it puts in for a macro, so that value arrives as it is, and only the rest is decoded. */
function partsOf(text: string, marks: RegExp, decode: (text: string) => string): TagValue {
  return text.split(marks).map((piece, n) => {
    if (n % 2 === 0) return decode(piece);
    const inside = piece.slice(1, -1);
    return piece.startsWith("#")
      ? { name: "#", written: decode(inside) }
      : { name: inside.toLowerCase(), written: piece };
  });
}

function queryTags(query: string): Tags {
  const tags: Tags = {};
  for (const parameter of query.split("&")) {
    const equals = parameter.indexOf("=");
    const tag = equals < 0 ? undefined : TAG_NAMES.get(parameter.slice(0, equals).trim().toLowerCase());
    if (tag) tags[tag] ??= partsOf(parameter.slice(equals + 1), MACRO_OR_TEMPLATE, decoded);
  }
  return tags;
}

function withoutFragment(text: string): string {
  return BEFORE_FRAGMENT.exec(text.trim())?.[0] ?? "";
}

export function linkTags(link: string): Tags {
  const address = withoutFragment(link);
  const mark = address.indexOf("?");
  return mark < 0 ? {} : queryTags(address.slice(mark + 1));
}

/** The tags of a group's or a campaign's "URL parameters". */
export function blockTags(block: string): Tags {
  return queryTags(withoutFragment(block).replace(/^\?/, ""));
}

/** The tags of a setting, which are plain text with macros. */
export function typedTags(typed: Partial<Record<Tag, string>> = {}): Tags {
  const tags: Tags = {};
  for (const tag of TAGS) if (typed[tag] !== undefined) tags[tag] = partsOf(typed[tag], MACRO, String);
  return tags;
}
