// Table names depend on this table, so an entry never changes.
// biome-ignore format: a table
const LATIN: Record<string, string> = {
  а: "a", б: "b", в: "v", г: "g", д: "d", е: "e", ё: "e", ж: "zh", з: "z", и: "i", й: "y", к: "k", л: "l", м: "m",
  н: "n", о: "o", п: "p", р: "r", с: "s", т: "t", у: "u", ф: "f", х: "kh", ц: "ts", ч: "ch", ш: "sh", щ: "shch",
  ъ: "", ы: "y", ь: "", э: "e", ю: "yu", я: "ya",
  і: "i", ї: "yi", є: "ye", ґ: "g", ў: "u", ә: "a", ғ: "g", қ: "k", ң: "n", ө: "o", ұ: "u", ү: "u", һ: "h",
};

/** The name of a stream and of its table. `subject` is a login, a counter id, or a host without scheme and default port. */
export function tableName(prefix: string, subject: string | number, connectionId: number, set?: string): string {
  const latin = Array.from(String(subject).normalize().toLowerCase(), (letter) => LATIN[letter] ?? letter).join("");
  return [prefix, latin.replace(/[^a-z0-9]+/g, "_"), connectionId, ...(set ? [set] : [])].join("_");
}
