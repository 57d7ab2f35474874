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
const runtimeOf = (clock) => ({ clock, output: new Output(recorder().stream, clock) });

it.each([
  ["a dead token", { access_token: "revoked-token" }, /expired or revoked.*romi auth.*request id \d{19}/],
  ["a blocked account", { login: "banned" }, /blocked.*Sign in to Direct/],
  ["an unknown login", { login: "nobody" }, /does not know the login nobody.*Correct "login"/],
  ["an advertiser's token with another login", { access_token: "own-token" }, /no rights to the login velo-shop/],
  ["the agency's own login", { login: "velo-agency" }, /is an agency.*one of its clients/],
])("takes %s for a config error, and does not try again", async (_, overrides, cure) => {
  const { sync, server, config, clock } = await shop({ clients });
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

it("spends the agency's points when told to", async () => {
  const { sync, direct } = await shop();
  await sync({ use_operator_units: true });
  expect(direct.points(SHOP.login).left).toBe(160_000);
  expect(direct.points("velo-agency").left).toBeLessThan(160_000);
});

it("lists an agency's active clients, or the token's own account", async () => {
  const { server, clock } = await shop({ clients, maxObjects: 1 });
  const logins = async (access_token) =>
    (await yandexDirect.accounts({ access_token, api_url: server.url }, runtimeOf(clock))).map(
      ({ settings }) => settings.login,
    );
  expect(await logins(SHOP.token)).toEqual([SHOP.login, "banned"]);
  expect(await logins("own-token")).toEqual(["own-boss"]);
});
