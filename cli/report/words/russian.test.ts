import { expect, it } from "vitest";
import { russian } from "./russian.ts";

const plain = (text: string) => text.replace(/\s/g, " ");

it("declines a noun after each kind of number", () => {
  const days = [1, 2, 5, 11, 21, 112, 1024].map((count) =>
    plain(russian.file.lacksDays(count)).replace("нет данных за ", ""),
  );
  expect(days).toEqual(["1 день", "2 дня", "5 дней", "11 дней", "21 день", "112 дней", "1 024 дня"]);
  expect(russian.note({ kind: "unpriced", orders: 21 })[0]).toContain("у 21 заказа,");
  expect(russian.note({ kind: "unpriced", orders: 3 })[0]).toContain("у 3 заказов,");
});

it("writes numbers and dates the Russian way, and what is unknown as a dash", () => {
  const { figure, change, month, longPeriod } = russian;
  const texts = [
    figure(1234567.5, "money"),
    figure(null, "count"),
    figure(-0, "percent"),
    change(2.5, "percent"),
    month("2026-05-01"),
    longPeriod(["2026-05-04", "2026-05-10"]),
  ];
  expect(texts.map(plain)).toEqual(["1 234 567,50", "–", "0,0%", "+2,5 п. п.", "май 2026", "4–10 мая 2026 г."]);
});
