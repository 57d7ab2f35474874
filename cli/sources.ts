// The one list of sources. A new source needs an entry here and nothing else in romi.
import type { Day } from "#shared/days/calendar";
import { bare } from "#shared/protocol/settings";
import type { SourceConnector } from "#shared/source/connector";
import { SCOPES as DIRECT_SCOPES } from "#sources/yandex-direct/config";
import { oldestDay, yandexDirect } from "#sources/yandex-direct/source";
import { SCOPES as METRICA_SCOPES } from "#sources/yandex-metrica-logs/config";
import { yandexMetricaLogs } from "#sources/yandex-metrica-logs/source";
import { SCOPES as WEBMASTER_SCOPES } from "#sources/yandex-webmaster/config";
import { yandexWebmaster } from "#sources/yandex-webmaster/source";

export interface KnownSource {
  connector: SourceConnector;
  title: string;
  scopes: readonly string[];
  /** The setting that says whose data a connection loads. */
  subjectKey: string;
  /** Finds its tables in a warehouse, also behind a prefix that Airbyte added. */
  tablePattern: RegExp;
  /** Its tables that note how things stand on the day of a run. A day without a run is not missing from them. */
  diaryPattern?: RegExp;
  /** By how many days Yandex may usually be behind yesterday. */
  lagDays: number;
  /** The first day that Yandex still serves, where it forgets. */
  oldestDay?(now: number): Day;
}

export const DIRECT: KnownSource = {
  connector: yandexDirect,
  title: "Direct",
  scopes: DIRECT_SCOPES,
  subjectKey: "login",
  tablePattern: /yd_\w+_\d+$/,
  oldestDay,
  lagDays: 0,
};

export const METRICA: KnownSource = {
  connector: yandexMetricaLogs,
  title: "Metrica",
  scopes: METRICA_SCOPES,
  subjectKey: "counter_id",
  tablePattern: /ym_(sessions|hits)_\d+_\d+$/,
  lagDays: 0,
};

const WEBMASTER: KnownSource = {
  connector: yandexWebmaster,
  title: "Webmaster",
  scopes: WEBMASTER_SCOPES,
  subjectKey: "host",
  tablePattern: /ywm_\w+_\d+_[a-z_]+$/,
  diaryPattern: /_summary$/,
  lagDays: 3,
};

export const SOURCES: readonly KnownSource[] = [DIRECT, METRICA, WEBMASTER];

/** Takes `yandex-metrica-logs` and `metrica` alike. */
export function sourceNamed(typed: string): KnownSource | undefined {
  return SOURCES.find(({ connector, title }) =>
    [connector.name, `source-${connector.name}`, title, `yandex-${title}`].some((name) => bare(name) === bare(typed)),
  );
}
