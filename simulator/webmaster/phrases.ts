const GOODS = [
  "велосипед",
  "горный велосипед",
  "детский велосипед",
  "складной велосипед",
  "шоссейный велосипед",
  "беговел",
  "электровелосипед",
  "женский велосипед",
  "велосипед bmx",
  "гравийный велосипед",
  "велошлем",
];
const WISHES = ["", "купить", "цена", "недорого", "отзывы", "со скидкой", "в рассрочку", "с доставкой", "каталог"];
const PLACES = ["", "москва", "спб", "казань", "екатеринбург", "новосибирск", "самара", "пермь", "тверь", "сочи"];

/** Things that people type and that break careless readers of the export. */
const AWKWARD = [
  'велосипед "стелс", 26 дюймов',
  "велосипед купить\\",
  'велосипеды "форвард","стелс"',
  'веломагазин "velo shop"',
  'колёса 29",',
  'рама 19\\" на какой рост',
  "велосипед б\\у 🚲 o'neal",
  "=велосипед +детский -50%",
];

/** Every awkward phrase is among so many first ones. */
export const FIRST_PHRASES = AWKWARD.length * 5;

/** The shop's search queries, the most popular first. No two indexes give the same one. */
export function phrase(index: number): string {
  const awkward = index % 5 === 4 ? AWKWARD[(index - 4) / 5] : undefined;
  if (awkward) return awkward;
  const words: (string | undefined)[] = [];
  let rest = index;
  for (const list of [GOODS, WISHES, PLACES]) {
    words.push(list[rest % list.length]);
    rest = Math.floor(rest / list.length);
  }
  if (rest > 0) words.push(`модель ${100 + rest}`);
  return words.filter(Boolean).join(" ");
}
