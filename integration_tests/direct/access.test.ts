import { expect, it } from "vitest";
import { Output } from "#shared/protocol/output";
import { json } from "#simulator/http";
import { SHOP } from "#simulator/shop";
import { yandexDirect } from "#sources/yandex-direct/source";
import { recorder } from "../support/connection.ts";
import { shop } from "./setting.ts";

const clients = [
  { login: "own-boss", token: "own-token" },
  { login: "banned", blocked: true },
  { login: "gone", archived: true },
];
const representative = { login: "anna", represents: SHOP.login };
const runtimeOf = (clock) => ({ clock, output: new Output(recorder().stream, clock) });

it.each([
  ["a dead token", { access_token: "revoked-token" }, /expired or revoked.*romi auth.*request id \d{19}/],
  ["a blocked account", { login: "banned" }, /blocked.*Sign in to Direct/],
  ["an unknown login", { login: "nobody" }, /does not know the login nobody.*Correct "login"/],
  ["an advertiser's token with another login", { access_token: "own-token" }, /no rights to the login velo-shop/],
  ["a representative's token with the chief's login", { access_token: "rep-token" }, /representative's own login/],
  ["a login that has not accepted the agreement", { access_token: "new-token" }, /accept the API agreement/],
  ["the agency's own login", { login: "velo-agency" }, /is an agency.*one of its clients/],
])("takes %s for a config error, and does not try again", async (_, overrides, cure) => {
  const { sync, server, config, clock, direct } = await shop({ clients });
  direct.tokens.set("rep-token", representative).set("new-token", { login: SHOP.login, error: 3000 });
  const { messages } = await sync(overrides);
  expect(messages.flatMap(({ trace }) => trace?.error ?? [])).toMatchObject([
    { failure_type: "config_error", message: expect.stringMatching(cure) },
  ]);
  expect(server.calls).toHaveLength(1);
  await expect(yandexDirect.check({ ...config, ...overrides }, runtimeOf(clock))).rejects.toThrow(cure);
});

it("refuses the data of an account that was not asked for", async () => {
  const { sync, server, stored } = await shop();
  server.faults.push({
    match: /clients$/,
    reply: json(200, { result: { Clients: [{ Login: "other", Currency: "RUB" }] } }),
  });
  expect((await sync()).errors.join()).toContain("answers for other, not for velo-shop");
  expect(await stored()).toEqual([]);
});

it("loads an advertiser with a token of its own", async () => {
  const { sync, warehouse } = await shop({ clients });
  await sync({ access_token: "own-token", login: "Own.Boss" });
  expect(await warehouse.query("SELECT count() n FROM yd_own_boss_276")).toEqual([{ n: "280" }]);
});

it.each([
  ["a representative, under the representative's login", representative, "anna"],
  ["a managing account", { login: "holding", manages: [SHOP.login] }, SHOP.login],
])("loads with the token of %s", async (_, owner, login) => {
  const { sync, direct, warehouse } = await shop();
  direct.tokens.set("token", owner);
  await sync({ access_token: "token", login });
  expect(await warehouse.query(`SELECT count() n FROM yd_${login.replace("-", "_")}_276`)).toEqual([{ n: "280" }]);
});

it("spends the agency's points when told to", async () => {
  const { sync, direct } = await shop();
  await sync({ use_operator_units: true });
  expect(direct.points(SHOP.login).left).toBe(160_000);
  expect(direct.points("velo-agency").left).toBeLessThan(160_000);
});

it("lists an agency's active clients, a managing account's advertisers or the token's own, with their counters", async () => {
  const { server, clock, direct } = await shop({ clients, maxObjects: 1 });
  direct.tokens.set("manager-token", { login: "holding", manages: ["own-boss", SHOP.login] });
  const logins = async (access_token) =>
    (await yandexDirect.accounts({ access_token, api_url: server.url }, runtimeOf(clock))).map(
      ({ settings, counterIds }) => `${settings.login}:${counterIds}`,
    );
  expect(await logins(SHOP.token)).toEqual(["velo-shop:44147844", "banned:"]);
  expect(await logins("own-token")).toEqual(["own-boss:44147845"]);
  expect(await logins("manager-token")).toEqual(["own-boss:44147845", "velo-shop:44147844"]);
});
