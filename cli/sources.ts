// The one list of sources. A new source needs an entry here and nothing else in romi.
import { bare } from "#shared/settings/values";
import type { SourceConnector } from "#shared/source/connector";
import { yandexDirect } from "#sources/yandex-direct/source";
import { yandexMetricaLogs } from "#sources/yandex-metrica-logs/source";
import { yandexWebmaster } from "#sources/yandex-webmaster/source";

export const SOURCES: readonly SourceConnector[] = [yandexDirect, yandexMetricaLogs, yandexWebmaster];

/** Takes `yandex-metrica-logs` and `metrica` alike. */
export function sourceNamed(typed: string): SourceConnector | undefined {
  return SOURCES.find(({ name, title }) =>
    [name, `source-${name}`, title, `yandex-${title}`].some((spelling) => bare(spelling) === bare(typed)),
  );
}
