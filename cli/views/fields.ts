import type { SourceConnector } from "#shared/source/connector";
import type { SourceConfig } from "#shared/source/settings";
import { yandexMetricaLogs } from "#sources/yandex-metrica-logs/source";

// biome-ignore format: a list
const VISIT_FIELDS = [
  "DirectClickOrder", "DirectBannerGroup", "AdvEngine", "UTMSource", "UTMMedium", "UTMCampaign", "GoalsID", "GoalsPrice",
  "GoalsOrder", "GoalsCurrency", "PurchaseID", "PurchaseRevenue", "PurchaseCurrency",
];

/** The setting that adds what the views need to a connection's fields. It is empty if nothing lacks. */
export function viewFieldsSetting(source: SourceConnector, config: SourceConfig): { extra_fields?: string[] } {
  const { fields = [], extra_fields: extra = [] } = config as { fields?: string[]; extra_fields?: string[] };
  const needed = source === yandexMetricaLogs ? VISIT_FIELDS : [];
  const lacking = needed.filter((field) => !fields.includes(field));
  return lacking.length > 0 ? { extra_fields: [...extra, ...lacking] } : {};
}
