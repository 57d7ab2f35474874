import { describe, expect, it, onTestFinished } from "vitest";
import { type Authority, PROXY_PASSWORD, serveProxy, serveTls } from "./company-network.ts";
import { type Actor, check } from "./rig/commands.ts";
import { Connection } from "./rig/connection.ts";
import { type Connectors, DIRECT, expectClean, setStage } from "./stage.ts";

async function closing<Server extends { close(): void }>(starting: Promise<Server>): Promise<Server> {
  const server = await starting;
  onTestFinished(() => server.close());
  return server;
}

/** `trusting` gives connectors that were told of the authority, and `plain` such that were not. */
export function describeNetworks(authority: Authority, plain: Connectors, trusting: Connectors): void {
  /** The actor, with HTTPS before its server and a proxy before that. */
  async function guarded(actor: Actor, key: "api_url" | "url", scheme = "https") {
    const { url } =
      scheme === "https" ? await closing(serveTls(authority, actor.config[key])) : { url: actor.config[key] };
    const proxy = await closing(serveProxy(url));
    const environment = { [`${scheme.toUpperCase()}_PROXY`]: proxy.url };
    return { ...actor, config: { ...actor.config, [key]: url }, environment, proxy };
  }

  describe("behind a company's proxy and certificate authority", () => {
    it.each(["https", "http"])("a sync over %s gives right tables", async (scheme) => {
      const stage = await setStage(trusting);
      const source = await guarded(stage.source(DIRECT), "api_url", scheme);
      const destination = await guarded(stage.destination, "url", scheme);
      expectClean(await new Connection(source, destination).sync());

      expect(await stage.storedCosts()).toEqual(stage.trueCosts());
      expect(new Set(source.proxy.passed)).toEqual(new Set([scheme === "https" ? "CONNECT" : "POST"]));
      expect(destination.proxy.passed).toContain("CONNECT");
    });

    describe.each(["api_url", "url"])("a connector whose server is its %s", (key) => {
      async function actor(connectors: Connectors) {
        const { source, destination } = await setStage(connectors);
        return guarded(key === "url" ? destination : source(DIRECT), key);
      }

      it("goes past the proxy to a host in NO_PROXY", async () => {
        const exempt = await actor(trusting);
        exempt.environment.NO_PROXY = "localhost, 127.0.0.0/8";
        expect(await check(exempt)).toMatchObject({ status: "SUCCEEDED" });
        expect(exempt.proxy.passed).toEqual([]);
      });

      it("refuses an authority that it was not given", async () => {
        expect(await check(await actor(plain))).toEqual({
          status: "FAILED",
          message: expect.stringMatching(/certificate/),
        });
      });

      it("blames a refused login on the proxy, and does not show it", async () => {
        const refused = await actor(trusting);
        refused.environment.HTTPS_PROXY = refused.proxy.url.replace("analyst", "intern");
        const { status, message } = await check(refused);
        expect([status, message]).toEqual(["FAILED", expect.stringMatching(/proxy.*407/)]);
        expect(message).not.toContain(PROXY_PASSWORD.slice(0, 5));
      });
    });

    it("a source does not blame the proxy for Yandex's own refusal", async () => {
      const { source } = await setStage(trusting);
      const { message } = await check(await guarded(source(DIRECT, { access_token: "y0_wrong" }), "api_url"));
      expect(message).toMatch(/^(?!.*proxy).*token/);
    });

    it("the destination takes the authority from its form, also through the tunnel", async () => {
      const destination = await guarded((await setStage(plain)).destination, "url");
      destination.config.ca_certificate = authority.pem;
      expect(await check(destination)).toMatchObject({ status: "SUCCEEDED" });
      expect(destination.proxy.passed).toContain("CONNECT");
    });
  });
}
