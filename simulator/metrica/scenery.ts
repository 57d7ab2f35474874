import { SHOP } from "../shop.ts";

export interface Device {
  category: string;
  maker: string;
  model: string;
  systemRoot: string;
  system: string;
  browser: string;
  engine: string;
  format: string;
  width: number;
  height: number;
}

function device(description: string, width: number, height: number): Device {
  const [category = "", maker = "", model = "", systemRoot = "", system = "", browser = "", engine = "", format = ""] =
    description.split("|");
  return { category, maker, model, systemRoot, system, browser, engine, format, width, height };
}

export const DEVICES = [
  device("1|||windows|windows10|yandex_browser|Blink|16:9", 1920, 1080),
  device("1|||windows|windows11|chrome|Blink|16:9", 1536, 864),
  device("1|||macos|macos_sonoma|safari|WebKit|16:10", 1440, 900),
  device("2|samsung|Galaxy A54|android|android_14|chromemobile|Blink|20", 384, 854),
  device("2|xiaomi|Redmi Note 12|android|android_13|yandexsearch|Blink|20", 393, 873),
  device("2|apple|iPhone|ios_double|ios18|safari_mobile|WebKit|32", 390, 844),
  device("3|apple|iPad|ios_double|ios17|safari_mobile|WebKit|4:3", 810, 1080),
];

export const REGIONS = [
  { country: "Russia", countryId: 225, city: "Moscow", cityId: 213, zone: 180 },
  { country: "Russia", countryId: 225, city: "Saint Petersburg", cityId: 2, zone: 180 },
  { country: "Russia", countryId: 225, city: "Yekaterinburg", cityId: 54, zone: 300 },
  { country: "Russia", countryId: 225, city: "Novosibirsk", cityId: 65, zone: 420 },
  { country: "Russia", countryId: 225, city: "Kazan", cityId: 43, zone: 180 },
  { country: "Russia", countryId: 225, city: "Tver'", cityId: 14, zone: 180 },
  { country: "Belarus", countryId: 149, city: "Minsk", cityId: 157, zone: 180 },
  { country: "United States", countryId: 84, city: "", cityId: 0, zone: -480 },
  { country: "Russia", countryId: 225, city: "", cityId: 0, zone: -1 },
];
export type Region = (typeof REGIONS)[number];

/** Prices are in roubles. The names hold every character that the file format has to protect. */
export const PRODUCTS = [
  { id: "B-104", name: 'Велосипед "Тайга" 27,5"', brand: "Тайга", path: ["Велосипеды", "Горные"], price: 18990 },
  { id: "B-221", name: "Беговел Kid's Way", brand: "Kid's Way", path: ["Велосипеды", "Детские"], price: 6490 },
  { id: "B-230", name: "Велосипед «Искра» 16", brand: "Искра", path: ["Велосипеды", "Детские"], price: 9900 },
  { id: "A-017", name: "Шлем [M\\L], синий", brand: "", path: ["Защита", "Шлемы", "Взрослые"], price: 2790.5 },
  { id: "A-342", name: "Фонарь 🚲 800 лм", brand: "Луч", path: ["Свет"], price: 1349.9 },
];
export type Product = (typeof PRODUCTS)[number];

export interface Page {
  url: string;
  title: string;
}

export interface Wording {
  pages: Page[];
  /** Pages whose text needs escaping. */
  oddPages: Page[];
  thankYou: Page;
  phrases: string[];
}

function wording(tail: string): Wording {
  const page = (path: string, title: string): Page => ({
    url: SHOP.site + path + (tail && `${path.includes("?") ? "&" : "?"}подбор=${tail.replaceAll(" ", "+")}`),
    title: `${title} — ${SHOP.name}${tail}`,
  });
  return {
    pages: [
      ...SHOP.pages.map((path) => page(path, path === "/" ? "Велосипеды с доставкой" : `Раздел ${path}`)),
      ...PRODUCTS.map(({ id, name }) => page(`/catalog/item/${id.toLowerCase()}/`, name)),
    ],
    oddPages: [
      page('/search?q=колесо 26" в сборе', 'Поиск: колесо 26" в сборе'),
      page("/search?q=kid's way", "Поиск:\tkid's way\nстраница 1"),
      { url: "file:///C:\\temp\\new\\velo.html", title: '"Сохранённая страница"' },
    ],
    thankYou: page("/order/thanks", "Заказ принят"),
    phrases: ["купить велосипед", "горный велосипед цена", "детский велосипед", "velo shop"].map((text) => text + tail),
  };
}

export const WORDINGS = {
  usual: wording(""),
  "long-cyrillic": wording(
    " с алюминиевой рамой и дисковыми тормозами для поездок по городу и пересечённой местности".repeat(3),
  ),
};
