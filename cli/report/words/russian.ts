// In the terms of the Russian interfaces of Direct, Metrica and Webmaster.
import type { Day } from "#shared/days/calendar";
import { countDays, type DayRange, type DaySet } from "#shared/days/ranges";
import type { Amount, Basis, Metric, Note } from "../model.ts";
import {
  type Dictionary,
  type FileWords,
  fewCampaigns,
  formatsOf,
  type NoteText,
  reloadCommand,
  wordFor,
} from "./dictionary.ts";

const POINTS = "п.\u00a0п.";
const formats = formatsOf("ru", { percent: "%", points: `\u00a0${POINTS}` });

const COLUMNS: Dictionary["columns"] = {
  cost: "Расход",
  impressions: "Показы",
  clicks: "Клики",
  cpc: "Цена клика",
  visits: "Визиты",
  leads: "Лиды",
  conversion_percent: "Конверсия",
  cpl: "Цена лида",
  orders: "Заказы",
  cost_per_order: "Цена заказа",
  revenue: "Доход",
  ad_spend_percent: "ДРР",
  romi_percent: "ROMI",
  conversions: "Конверсии",
  cost_per_conversion: "Цена цели",
  shows: "Показы",
  ctr_percent: "CTR",
};

const ATTRIBUTIONS: Record<string, string> = {
  LAST: "последний переход",
  FIRST: "первый переход",
  LASTSIGN: "последний значимый переход",
  LAST_YANDEX_DIRECT_CLICK: "последний переход из Директа",
  CROSS_DEVICE_LAST: "последний переход (кросс-девайс)",
  CROSS_DEVICE_FIRST: "первый переход (кросс-девайс)",
  CROSS_DEVICE_LAST_SIGNIFICANT: "последний значимый переход (кросс-девайс)",
  CROSS_DEVICE_LAST_YANDEX_DIRECT_CLICK: "последний переход из Директа (кросс-девайс)",
  AUTOMATIC: "автоматическая",
};

const SERVICES: Record<string, string> = { Direct: "Директ", Metrica: "Метрика", Webmaster: "Вебмастер" };

/** A noun as it stands after 1, after 2 and after 5. */
type Forms = [one: string, few: string, many: string];
const DAYS: Forms = ["день", "дня", "дней"];
const ORDERS: Forms = ["заказ", "заказа", "заказов"];
const VISITS: Forms = ["визит", "визита", "визитов"];
/** As the object of a verb. */
const ROWS: Forms = ["строку", "строки", "строк"];
const RANGES_NAMED = 5;

function counted(count: number, [one, few, many]: Forms): string {
  const form = new Intl.PluralRules("ru").select(count);
  return `${formats.figure(count, "count")} ${form === "one" ? one : form === "many" ? many : few}`;
}

const listed = (items: string[]): string => new Intl.ListFormat("ru").format(items);
const currency = (code: string): string => wordFor({ RUB: "₽", unknown: "вал. не указана" }, code);
const sums = (amounts: Amount[]): string[] =>
  amounts.map((sum) => `${formats.figure(sum.amount, "money")}\u00a0${currency(sum.currency)}`);
const titles = (metrics: Metric[]): string => listed(metrics.map((metric) => `«${COLUMNS[metric]}»`));
const day = (iso: Day): string => iso.split("-").reverse().join(".");
const period = ([from, to]: DayRange): string => (from === to ? day(from) : `${day(from)}–${day(to)}`);
const campaignNumber = (id: string): string => `№ ${id}`;
const connection = (title: string): string => title.replace(/^\w+/, (service) => wordFor(SERVICES, service));
const vatBasis = (withVat: boolean): string => (withVat ? "с учётом НДС" : "без учёта НДС");

function days(set: DaySet): string {
  const others = countDays(set.slice(0, -RANGES_NAMED));
  return set.slice(-RANGES_NAMED).map(period).join(", ") + (others > 0 ? ` и ещё ${counted(others, DAYS)} ранее` : "");
}

function daysNote(fact: Extract<Note, { kind: "days" }>): NoteText {
  if (fact.state === "differing") {
    return [
      `Таблица ${fact.table} расходится с Яндексом за ${days(fact.days)}.`,
      "Размер расхождения покажет «romi verify».",
    ];
  }
  const cure = {
    missing: "Запустите «romi sync».",
    waiting: "Причину ожидания покажет «romi status».",
    unloaded: "Подключение не загружает эти дни: проверьте его «start_date».",
  }[fact.state];
  return [`В таблице ${fact.table} нет данных за ${days(fact.days)}, поэтому показатели неполные.`, cure];
}

function note(fact: Note): NoteText {
  switch (fact.kind) {
    case "no_table":
      return [
        `Данные подключения «${connection(fact.connection)}» ещё не загружены, поэтому его показателей нет.`,
        "Запустите «romi sync».",
      ];
    case "only_search":
      return [
        `Подключение «${connection(fact.connection)}» не входит ни в один отчёт: нет подключения к Директу или Метрике с тем же «client».`,
        "Его данные есть в представлении romi_seo.",
      ];
    case "loaded_twice":
      return [
        `Подключение «${connection(fact.connection)}» не учтено: тот же аккаунт загружает «${connection(fact.kept)}».`,
      ];
    case "shared_account":
      return [
        `Аккаунт подключения «${connection(fact.connection)}» указан и у другого клиента. Его расход целиком отнесён к каждому из них.`,
      ];
    case "unlabelled_cost":
      return [
        `В таблице ${fact.table} не указаны валюта и НДС. До следующей синхронизации считается, что расход дан ${vatBasis(fact.withVat)} в неизвестной валюте.`,
      ];
    case "no_cost_source":
      return [
        "Нет подключения к Директу с тем же «client», поэтому нет расхода и ROMI.",
        "Визиты покажет «--by channel».",
      ];
    case "no_visits_source":
      return ["Нет подключения к Метрике с тем же «client», поэтому нет визитов, лидов, дохода и ROMI."];
    case "no_outcomes":
      return [
        "В визитах нет покупок, поэтому нет дохода и ROMI.",
        "Чтобы считать лиды, укажите их цели в «leads» раздела «clients» в romi.yaml. Список целей покажет «romi goals».",
      ];
    case "mixed_attribution":
      return ["У счётчиков разные модели атрибуции.", "Задайте им одинаковое значение «attribution»."];
    case "logins_added":
      return [
        `Сложены расходы ${counted(fact.count, ["логина", "логинов", "логинов"])} Директа, даже если их сайты не отслеживаются этими счётчиками.`,
        "Если это разные клиенты, укажите «client» в каждом подключении.",
      ];
    case "counters_added":
      return [
        `Сложены визиты и лиды ${counted(fact.count, ["счётчика", "счётчиков", "счётчиков"])}. Если счётчики стоят на одних и тех же страницах, визиты учтены дважды.`,
      ];
    case "days":
      return daysNote(fact);
    case "unfilled":
      return [
        `Таблица ${fact.table} за ${days(fact.days)} загружена без ${fact.columns.length > 1 ? "столбцов" : "столбца"} ${listed(fact.columns)}, поэтому часть показателей не рассчитана.`,
        `Запустите «${reloadCommand(fact)}».`,
      ];
    case "no_ratios":
      return [
        `Данные есть не за все дни, поэтому за период целиком нельзя рассчитать ${fact.metrics.length > 1 ? "показатели" : "показатель"} ${titles(fact.metrics)}.`,
        "Остальные дни покажет «--by day».",
      ];
    case "no_comparison":
      return [
        `В предыдущем периоде нет данных за ${days(fact.days)}, поэтому не рассчитано изменение ${fact.metrics.length > 1 ? "показателей" : "показателя"} ${titles(fact.metrics)}.`,
      ];
    case "no_vat_rate":
      return [
        `Для аккаунта в валюте ${fact.currency} неизвестна ставка НДС, поэтому его расход не показан.`,
        "Выберите другое значение --vat.",
      ];
    case "cost_currencies":
      return [
        `Расходы в ${listed(fact.currencies)} не складываются. Там, где расход есть в двух валютах, из относительных показателей рассчитана только цена клика.`,
      ];
    case "revenue_apart":
      return [
        `Доход ${listed(sums(fact.revenue))} получен не в валюте расхода и не входит в ROMI.`,
        "Если в этой валюте большинство заказов, добавьте её в «convert_to» Директа и загрузите период заново.",
      ];
    case "unnamed_currency":
      return [
        `Валюта не указана у ${counted(fact.orders, ["заказа", "заказов", "заказов"])}: принята ${fact.currency}.`,
      ];
    case "before_first_visit":
      return [`За ${days(fact.days)} Метрика ещё не собирала визиты, поэтому данных за эти дни нет.`];
    case "untracked": {
      const { goal, edge, measure } = fact;
      const [purchase, reach] = edge === "first" ? ["Первая", "впервые"] : ["Последняя", "в последний раз"];
      return [
        `${goal === undefined ? `${purchase} покупка совершена` : `Цель «${goal}» ${reach} достигнута`} ${day(fact.day)}. Если за ${days(fact.days)} отслеживание не работало, то часть ${measure === "leads" ? "лидов" : "заказов"} не учтена, и рассчитанные по ним показатели неверны.`,
        edge === "first"
          ? "В этом случае выберите период, который начинается не раньше этого дня."
          : "Проверьте, что сайт по-прежнему передаёт эти данные, а Метрика их учитывает.",
      ];
    }
    case "unvisited_days":
      return [
        `За ${days(fact.days)} у кликов в Директе нет или почти нет визитов. Если счётчик не работал, за эти дни не учтены также лиды и доход.`,
      ];
    case "previous":
      return [`В предыдущем периоде: ${note(fact.note)[0]}`];
    case "goals_unreached":
      return [
        `Эти цели ещё ни разу не были достигнуты: ${fact.goals.map((goal) => `«${goal}»`).join(", ")}.`,
        "Проверьте, что сайт или CRM их передаёт.",
      ];
    case "no_order_ids":
      return [
        "Номера заказов не загружены, поэтому заказ, переданный дважды, может быть учтён дважды.",
        `Добавьте GoalsOrder в «extra_fields» подключения, которое загружает ${fact.table}, и перезагрузите период.`,
      ];
    case "unpriced":
      return [
        `Сумма не указана у ${counted(fact.orders, ["заказа", "заказов", "заказов"])}, поэтому доход и ROMI могут быть занижены.`,
      ];
    case "coverage": {
      const text = `На ${counted(fact.clicks, ["клик", "клика", "кликов"])} в Директе приходится ${counted(fact.visits, VISITS)} в Метрике (${fact.percent}%).`;
      return [
        fact.isOdd
          ? `${text} Это необычно: стоит проверить, что на посадочных страницах установлены именно эти счётчики.`
          : text,
      ];
    }
    case "campaigns_without_visits": {
      const { named, more } = fewCampaigns(fact.campaigns, (id, name) => (name ? `«${name}»` : campaignNumber(id)));
      return [
        `У ${counted(fact.campaigns.length, ["кампании", "кампаний", "кампаний"])} есть клики, но нет визитов: ${listed(more > 0 ? [...named, `ещё ${more}`] : named)}. Часть лидов и дохода могла не попасть в отчёт.`,
        "Проверьте, что на посадочных страницах стоит счётчик, а у каждой кампании свои UTM-метки.",
      ];
    }
    case "unmatched": {
      const brought = [
        counted(fact.visits, VISITS),
        fact.leads ? counted(fact.leads, ["лид", "лида", "лидов"]) : [],
        fact.orders ? counted(fact.orders, ORDERS) : [],
        sums(fact.revenue),
      ].flat();
      return [
        `Часть трафика из Директа не относится ни к одной загруженной кампании и не входит в цену лида и ROMI: ${listed(brought)}. Возможно, на сайт ведёт другой аккаунт Директа или у кампаний одинаковые UTM-метки.`,
      ];
    }
    case "repeats":
      return [
        `Дубли заказов не учтены: по всем источникам это ${counted(fact.count, ["дубль", "дубля", "дублей"])}${fact.revenue.length > 0 ? ` на ${listed(sums(fact.revenue))}` : ""}.`,
      ];
    case "no_conversions_at_all":
      return [
        `За этот период в подключении «${connection(fact.connection)}» нет ни одной конверсии, поэтому их отсутствие там ни о чём не говорит.`,
        "Проверьте «goals» в этом подключении.",
      ];
    case "breakdown_not_loaded":
      return [
        `Для одного из подключений к Директу не загружены ${wordFor({ search_queries: "поисковые запросы", placements: "площадки" }, fact.extraTable)}.`,
        `Добавьте в него «extra_tables: [${fact.extraTable}]» и запустите «romi sync».`,
      ];
  }
}

function basis({ vat, attribution, leadGoals, revenue }: Basis): string[] {
  return [
    vat && `Расход указан ${vatBasis(vat === "with")}.`,
    attribution.length > 0 &&
      `Модель атрибуции: ${attribution.map((model) => wordFor(ATTRIBUTIONS, model)).join("; ")}.`,
    leadGoals.length > 0 &&
      `Лид — это целевой визит, в котором достигнута цель ${leadGoals.map((name) => `«${name}»`).join(" или ")}.`,
    revenue.kind === "goal" && `Заказы и доход взяты из цели «${revenue.goal}» и отнесены ко дню визита.`,
    revenue.kind === "lead_value" && `Доход рассчитан по ценности лида: ${sums([revenue.value])}.`,
    revenue.kind === "purchases" && "Заказы и доход взяты из данных электронной коммерции.",
    vat && revenue.kind !== "none" && "ROMI = (доход − расход) / расход. ДРР = расход / доход.",
  ].flatMap((sentence) => sentence || []);
}

const FILE: FileWords = {
  title: "Отчёт по рекламе",
  against: (previous) => `в сравнении с периодом ${previous}`,
  parts: {
    summary: "Яндекс Директ",
    days: "По дням",
    campaigns: "Кампании",
    queries: "Поисковые запросы без конверсий",
    placements: "Площадки без конверсий",
    channels: "Источники трафика",
    search: "Поиск Яндекса",
    method: "Как получены цифры",
  },
  intros: {
    queries: "По этим запросам был расход, но Директ не засчитал конверсий. Это кандидаты в минус-фразы.",
    placements:
      "На этих сайтах и в приложениях был расход, но Директ не засчитал конверсий. Это кандидаты в запрещённые площадки.",
    channels: "Все визиты на сайт по данным Метрики.",
    search: "Показы и клики в органической выдаче по данным Яндекс Вебмастера.",
  },
  sheets: {
    summary: "Сводка",
    queries: "Запросы без конверсий",
    placements: "Площадки без конверсий",
    method: "Методика",
  },
  labels: {
    better: "лучше",
    worse: "хуже",
    noData: "нет данных",
    figure: "За период",
    currency: "Валюта",
    campaignId: "№ кампании",
    agreement: "Сверка с Яндексом",
    dayTable: "Показать таблицу по дням",
  },
  was: (figure) => `было ${figure}`,
  lacksDays: (count) => `нет данных за ${counted(count, DAYS)}`,
  showMore: (count) => `Показать ещё ${counted(count, ROWS)}`,
  unlisted: (count) => `Итог включает ещё ${counted(count, ROWS)} с меньшим расходом.`,
  caution:
    "За часть дней данные не загружены, расходятся с Яндексом или могли быть не собраны, поэтому цифры могут быть неточными.",
  previousDiffers: (set) =>
    `Предыдущий период расходится с Яндексом за ${set}, поэтому изменения могут быть неточными.`,
  unknownLegend: "Прочерк (–) означает, что данных нет или показатель нельзя рассчитать. Это не ноль.",
  changeLegend: "Под значением — изменение к предыдущему периоду.",
  tables: {
    cost: "Директ: расход",
    search_queries: "Директ: поисковые запросы",
    placements: "Директ: площадки",
    visits: "Метрика: визиты",
    total_history: "Вебмастер: показы и клики",
  },
  dayStates: {
    missing: "Не хватает данных",
    waiting: "Данные ожидаются",
    unloaded: "Не загружено",
    differing: "Расходится с Яндексом",
    ownGaps: "У самого Яндекса строки не сходятся с итогами",
    changing: "Яндекс ещё может уточнить",
  },
  agrees: (on) => `Сходится с Яндексом, проверено ${on}.`,
  checked: (on) => `Последняя сверка: ${on}.`,
  unchecked: "С итогами Яндекса не сверялось.",
  madeOn: (on) => `Отчёт составлен ${on}`,
  written: (path) => `Отчёт записан в ${path}`,
  dayFormat: "dd\\.mm\\.yyyy",
};

export const russian: Dictionary = {
  ...formats,
  language: "ru",
  points: POINTS,
  day,
  days,
  month: (firstDay) =>
    `${new Date(firstDay).toLocaleDateString("ru", { month: "long", timeZone: "UTC" })} ${firstDay.slice(0, 4)}`,
  currency,
  heading: (by, current, previous) =>
    `${by === "channel" ? "Все источники трафика" : "Яндекс Директ"}, ${period(current)}${previous ? `, в сравнении с ${period(previous)}` : ""}`,
  columns: COLUMNS,
  fullColumns: { cpc: "Средняя цена клика", ad_spend_percent: "Доля рекламных расходов" },
  groupings: {
    client: "Клиент",
    campaign: "Кампания",
    channel: "Источник трафика",
    day: "Дата",
    week: "Неделя",
    month: "Месяц",
    keyword: "Условие показа",
    query: "Поисковый запрос",
    placement: "Площадка",
  },
  channels: {
    yandex_direct: "Яндекс Директ",
    yandex_direct_unmatched: "Яндекс Директ: не определено",
    ad: "Переходы по другой рекламе",
    organic: "Переходы из поисковых систем",
    direct: "Прямые заходы",
    referral: "Переходы по ссылкам на сайтах",
    internal: "Внутренние переходы",
    social: "Переходы из социальных сетей",
    email: "Переходы с почтовых рассылок",
    saved: "Переходы с сохранённых страниц",
    recommend: "Переходы из рекомендательных систем",
    messenger: "Переходы из мессенджеров",
    undefined: "Не определено",
  },
  campaignNumber,
  labels: {
    total: "Итого",
    previous: "Было",
    change: "Изменение",
    noClient: "(клиент не указан)",
    noCampaign: "(без номера кампании)",
    noText: "(не указано)",
    noRows: "За этот период данных нет.",
  },
  moreRows: (count) => `Итог включает ещё ${counted(count, ROWS)}. Полный список выведет «--format csv».`,
  basis,
  note,
  file: FILE,
};
