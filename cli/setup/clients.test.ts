import { expect, it } from "vitest";
import { clientName, groupIntoClients } from "./clients.ts";

const login = (login, ...counterIds) => ({
  source: "direct",
  account: { label: login, settings: { login }, counterIds },
});
const counter = (id, site) => ({
  source: "metrica",
  account: { label: String(id), settings: { counter_id: id }, counterIds: [id], site },
});
const site = (host) => ({ source: "webmaster", account: { label: host, settings: { host }, site: host } });

it.each([
  [
    "a login, its counter and its site",
    [login("a", 1), login("b"), counter(1, "www.окна.рф"), site("xn--80atjc.xn--p1ai")],
    "a 1 xn--80atjc.xn--p1ai | b",
  ],
  ["two logins of one shop", [login("a", 1), login("b", 1), counter(1)], "a b 1"],
  [
    "no clients through the agency's own counter",
    [login("a", 1, 9), login("b", 9), login("c", 9), counter(1), counter(9)],
    "a 1 | b | c | 9",
  ],
  [
    "no clients through the agency's counter, if the token sees no other",
    [login("a", 1, 9), login("b", 2, 9), counter(9)],
    "a | b | 9",
  ],
  ["no counters through a marketplace", [counter(1, "ozon.ru"), counter(2, "ozon.ru")], "1 | 2"],
  ["no logins through a counter that the token can't see", [login("a", 7), login("b", 7)], "a | b"],
  ["all of a token that sees one account in each service", [login("a"), counter(1), site("a.ru")], "a 1 a.ru"],
])("ties %s", (_, found, clients) => {
  const groups = groupIntoClients(found).map((group) => group.map(({ account }) => account.label).join(" "));
  expect(groups.join(" | ")).toBe(clients);
});

it("gives a client a name of its own, which can't read a variable", () => {
  const named = (name) => [{ account: { name, settings: { login: "a" } } }];
  expect(clientName(named("Окна"), ["окна"])).toBe("Окна 2");
  expect(clientName(named(`\${YANDEX_TOKEN}\n`), [])).toBe("{YANDEX_TOKEN}");
});
