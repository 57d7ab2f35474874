import { once } from "node:events";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { SMTPServer } from "smtp-server";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { DAY } from "#shared/days/clock";
import { SHOP } from "#simulator/shop";
import { refused, statement } from "../support/http-front.ts";
import { mockMessengers } from "./messengers-mock.ts";
import { COSTS, DIRECT, METRICA, testProject } from "./project.ts";

async function mailServer() {
  const inbox = { subjects: [] as string[], bodies: [] as string[], open: true };
  const server = new SMTPServer({
    allowInsecureAuth: true,
    disableReverseLookup: true,
    disabledCommands: ["STARTTLS"],
    onAuth: ({ password }, _, done) =>
      inbox.open && password === "#1 pass" ? done(null, { user: 1 }) : done(new Error("No")),
    async onData(stream, _, done) {
      const mail = await text(stream);
      inbox.subjects.push(/^Subject: (.*)/m.exec(mail)?.[1] ?? "");
      inbox.bodies.push(mail.replaceAll("=\r\n", ""));
      done();
    },
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => new Promise((resolve) => server.close(resolve)));
  const { port } = server.server.address();
  const notify = {
    to: "me@example.com",
    host: "127.0.0.1",
    port,
    security: "none",
    username: "me",
    password: "#1 pass",
  };
  return { inbox, notify };
}

describe("notify", () => {
  it("mails once when a token breaks and once when it works again, and orders nothing in between", async () => {
    const { run, json, configure, yandex } = await testProject();
    const { inbox, notify } = await mailServer();
    yandex.direct.addClient({ login: "other" });
    configure([DIRECT, { ...DIRECT, connection_id: 4, login: "other" }], { notify });
    const owner = yandex.direct.tokens.get(SHOP.token);
    yandex.direct.tokens.clear();

    inbox.open = false;
    expect((await run("sync")).stderr).toContain("Mail through 127.0.0.1");
    inbox.open = true;
    for (const _ of [1, 2]) expect((await run("sync")).code).toBe(1);
    expect(inbox.subjects).toEqual(["romi: stopped: 2 connections"]);
    expect((await json("status --json")).connections[0]).toMatchObject({
      state: "blocked",
      last_error: { message: /token/ },
    });
    expect(yandex.calls.filter(({ url }) => url.pathname.includes("reports"))).toEqual([]);

    yandex.direct.tokens.set(SHOP.token, owner);
    expect((await run("check")).stdout).toContain("✓ Mail");
    expect((await json("status --json")).connections[0].state).toBe("failed");
    for (const _ of [1, 2]) expect((await run("sync")).code).toBe(0);
    expect(inbox.subjects.slice(1)).toEqual(["romi: working again: 2 connections"]);
    expect(inbox.bodies.join()).not.toContain(SHOP.token);
  });

  it("mails one digest when days are over 48 hours late, however long that lasts", async () => {
    const { run, configure, yandex, clock } = await testProject();
    const { inbox, notify } = await mailServer();
    configure([{ ...METRICA, max_wait_minutes: 5 }], { notify });
    await run("sync");
    yandex.metrica.settings.prepareMs = Number.POSITIVE_INFINITY;
    const mailsByDay = [];
    for (let day = 1; day <= 4; day++) {
      clock.advance(DAY);
      await run("sync");
      mailsByDay.push(inbox.subjects.length);
    }
    expect(mailsByDay).toEqual([0, 0, 1, 1]);
    expect(inbox.bodies[0]).toContain("ym_sessions_44147844_2: 2026-03-10");
  });

  it("mails once when the warehouse can't be opened, and once when it can", async () => {
    const { run, configure, warehouse } = await testProject({ backEnd: "front" });
    const { inbox, notify } = await mailServer();
    configure([{ ...DIRECT, paused: true }], { notify });
    for (const _ of [1, 2]) {
      warehouse.faults.push({ match: statement(/version/), reply: refused(516, "Authentication failed") });
      expect((await run("sync", { errorTerminal: true })).stderr).toContain("does not let");
    }
    for (const _ of [1, 2]) expect((await run("sync")).code).toBe(0);
    expect(inbox.subjects).toEqual(["romi: stopped: the warehouse", "romi: working again: the warehouse"]);
  });

  it("reaches the webhook while Telegram refuses, and shows neither's secret", async () => {
    const { api, settings, hook, chat, bot } = mockMessengers();
    const { run, configure, yandex } = await testProject({ apis: [api] });
    configure([{ ...DIRECT, access_token: "y0_revoked" }], { notify: settings(yandex.url) });
    expect((await run("check")).stdout).toMatch(/✓ Webhook.*\n✓ Telegram/);
    await run("check --notify");
    expect(chat).toEqual([expect.stringContaining("a trial notice")]);

    bot.blocked = true;
    const { stderr } = await run("sync");
    expect(stderr).toMatch(/HTTP 403 from Telegram: Forbidden: \/bot\*\*\*\/sendMessage was blocked/);
    await run("sync");
    expect(hook.map(({ subject }) => subject)).toEqual(["romi: a trial notice", "romi: stopped: Direct 1 (velo-shop)"]);
    expect(hook[1].text).toContain("token");

    yandex.faults.push({ match: /hooks/, reply: { status: 404, body: "No such hook: /hooks/T0/s3cretHookKey" } });
    expect((await run("check --notify")).stdout).toContain("HTTP 404 from the webhook: No such hook: ***.");
  });

  it("tells of a refused change of VAT, wrong settings and a full disk, once each", async () => {
    const { api, settings, hook } = mockMessengers();
    const { run, configure, yandex, warehouse } = await testProject({ backEnd: "front", apis: [api] });
    const notify = { webhook: settings(yandex.url).webhook };
    const direct = { ...DIRECT, start_date: "2026-03-09", check_days: 0 };
    async function told(connection = {}, rest = {}, times = 2) {
      configure([{ ...direct, ...connection }], { notify, ...rest });
      for (let n = 0; n < times; n++) await run("sync");
      return hook.splice(0).map(({ text }) => text);
    }
    expect(await told({}, {}, 1)).toEqual([]);
    expect(await told({ vat: { mode: "add" } })).toEqual([
      expect.stringMatching(/^romi: stopped: Direct 1.*without VAT/s),
    ]);
    expect(await told({}, { conections: [] })).toEqual([
      expect.stringMatching(/^romi: stopped: the settings.*conections/s),
    ]);
    expect(await told({}, {}, 1)).toEqual([
      expect.stringContaining("working again: the settings"),
      expect.stringContaining("working again: Direct 1"),
    ]);
    warehouse.faults.push({ match: statement(/INSERT/), reply: refused(243, "Cannot reserve 1 MiB"), times: 1000 });
    expect(await told()).toEqual([expect.stringMatching(/^romi: stopped: the warehouse.*Free some disk space/s)]);
  });

  it("tells once of a scheduled sync that is still running after a day", async () => {
    const { api, settings, hook } = mockMessengers();
    const { run, configure, yandex, write, cwd, clock } = await testProject({ apis: [api] });
    configure([DIRECT], { notify: { webhook: settings(yandex.url).webhook } });
    write("hung.cjs", "setTimeout(() => {}, 60_000);");
    const [interrupt, later] = [new AbortController(), clock.now() + 4 * DAY];
    const options = { executable: join(cwd, "hung.cjs"), signal: interrupt.signal };
    const scheduled = run(["sync", "--schedule", "0 5 * * *"], options);
    await vi.waitFor(() => expect(clock.now()).toBeGreaterThan(later), { timeout: 30_000 });
    interrupt.abort();
    expect((await scheduled).code).toBe(130);
    expect(hook.map(({ text }) => text)).toEqual([
      expect.stringMatching(/stopped: the sync.*2026-03-11 05:00 MSK is still running, as process \d+/s),
    ]);
  });

  it("warns of a deleted ad once, and of lost rows each time", async () => {
    const { run, configure, clock, warehouse } = await testProject();
    configure([{ ...DIRECT, start_date: "2026-03-01" }]);
    expect((await run("sync")).stderr).toContain("no longer returns");
    for (const day of ["2026-03-01", "2026-03-02"]) {
      await warehouse.query(`INSERT INTO ${COSTS} SELECT * FROM ${COSTS} WHERE stats_day = '${day}' LIMIT 1`);
      clock.advance(DAY);
      const { stdout, stderr } = await run("sync");
      expect(stdout).toContain("no longer returns");
      expect(stderr.trim().split("\n")).toEqual([expect.stringContaining(`rows were lost or added on ${day}`)]);
    }
  });

  it("sends no password to a server that offers no encryption, unless it is told to", async () => {
    const { run, configure } = await testProject();
    const { notify } = await mailServer();
    configure([], { notify: { ...notify, security: undefined } });
    expect(await run("check")).toMatchObject({ code: 1, stdout: expect.stringMatching(/✗ Mail.*STARTTLS/) });
  });
});
