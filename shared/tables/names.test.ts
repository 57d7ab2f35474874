import { expect, it } from "vitest";
import { tableName } from "./names.ts";

it.each([
  [["yd", "Acme-Shop.ru", 276], "yd_acme_shop_ru_276"],
  [["ywm", "Щётка--Ёж.рф", 1, "summary"], "ywm_shchetka_ezh_rf_1_summary"],
  [["ym_sessions", 44147844, 2], "ym_sessions_44147844_2"],
  [["yd", "a`; DROP b", 3], "yd_a_drop_b_3"],
])("names the table of %j", (parts, name) => {
  expect(tableName(...parts)).toBe(name);
});
