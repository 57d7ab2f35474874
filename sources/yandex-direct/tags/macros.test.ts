import { expect, it } from "vitest";
import { MACRO_RULES } from "./macros.ts";

it.each([
  ["keyword", "bike e-mtb -used -free", "KEYWORD", "bike e-mtb"],
  ["keyword", "Cart visitors", "RETARGETING", ""],
  ["#", "---autotargeting", "AUTOTARGETING", undefined],
  ["phrase_id", "--", "KEYWORD", undefined],
  ["keyword", "--", "--", undefined],
  ["retargeting_id", "7", "AUDIENCE_TARGET", "7"],
  ["adtarget_name", "All goods", "FEED_FILTER", "All goods"],
  ["ad_id", "--", "", undefined],
  ["campaign_type", "SMART_CAMPAIGN", "", "type4"],
  ["campaign_type", "constructor", "", undefined],
  ["source", "Yandex", "SEARCH", "none"],
  ["source", "go.mail.ru", "SEARCH", "go.mail.ru"],
  ["source", "yandex.ru", "AD_NETWORK", "yandex.ru"],
  ["position_type", "PREMIUMBLOCK", "SEARCH", "premium"],
  ["position_type", "OTHER", "AD_NETWORK", "none"],
])("fills %s from %j and %j with %j", (macro, first, second, value) => {
  expect(MACRO_RULES.get(macro).value(first, second)).toBe(value);
});
