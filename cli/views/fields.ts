import type { SourceConnector } from "#shared/source/connector";
import type { SourceConfig } from "#shared/source/settings";
import { type Field, isOlderTwin } from "#sources/yandex-direct/report/fields";
import { yandexDirect } from "#sources/yandex-direct/source";
import { yandexMetricaLogs } from "#sources/yandex-metrica-logs/source";

// biome-ignore format: a list
const VISIT_FIELDS = [
  "DirectClickOrder", "DirectBannerGroup", "AdvEngine", "UTMSource", "UTMMedium", "UTMCampaign", "GoalsID", "GoalsPrice",
  "GoalsOrder", "GoalsCurrency", "PurchaseID", "PurchaseRevenue", "PurchaseCurrency",
];

function neededFields(source: SourceConnector, chosen: string[]): string[] {
  if (source === yandexMetricaLogs) return VISIT_FIELDS;
  // A report takes either the Criterion… fields or the older Criteria… ones.
  const keyword = (chosen as Field[]).some(isOlderTwin) ? "Criteria" : "Criterion";
  return source === yandexDirect ? ["CampaignId", "CampaignName", "AdGroupId", keyword, "Conversions"] : [];
}

/** The setting that adds what the views need to a connection's fields. It is empty if nothing lacks. */
export function viewFieldsSetting(source: SourceConnector, config: SourceConfig): { extra_fields?: string[] } {
  const { fields = [], extra_fields: extra = [] } = config as { fields?: string[]; extra_fields?: string[] };
  const chosen = [...fields, ...extra];
  const lacking = neededFields(source, chosen).filter((field) => !chosen.includes(field));
  return lacking.length > 0 ? { extra_fields: [...extra, ...lacking] } : {};
}
