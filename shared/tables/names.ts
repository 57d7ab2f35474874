// The names of stored tables depend on this map, so an entry never changes.
// biome-ignore format: a table
const LATIN: Record<string, string> = {
  а: "a", б: "b", в: "v", г: "g", д: "d", е: "e", ё: "e", ж: "zh", з: "z", и: "i", й: "y", к: "k", л: "l", м: "m",
  н: "n", о: "o", п: "p", р: "r", с: "s", т: "t", у: "u", ф: "f", х: "kh", ц: "ts", ч: "ch", ш: "sh", щ: "shch",
  ъ: "", ы: "y", ь: "", э: "e", ю: "yu", я: "ya",
  і: "i", ї: "yi", є: "ye", ґ: "g", ў: "u", ә: "a", ғ: "g", қ: "k", ң: "n", ө: "o", ұ: "u", ү: "u", һ: "h",
};

/** Cyrillic letters in Latin ones, in their case. */
export function inLatin(text: string): string {
  return Array.from(text.normalize(), (letter) => {
    const latin = LATIN[letter.toLowerCase()] ?? letter;
    return letter === letter.toLowerCase() ? latin : latin.charAt(0).toUpperCase() + latin.slice(1);
  }).join("");
}

/** The name of a stream and of its table. `subject` is a login, a counter id, or a host without scheme and default port. */
export function tableName(prefix: string, subject: string | number, connectionId: number, set?: string): string {
  const latin = inLatin(String(subject).toLowerCase());
  return [prefix, latin.replace(/[^a-z0-9]+/g, "_"), connectionId, ...(set ? [set] : [])].join("_");
}
