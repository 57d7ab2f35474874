import { Agent as HttpAgent } from "node:http";
import { Agent as HttpsAgent } from "node:https";
import { checkServerIdentity, type PeerCertificate } from "node:tls";
import { HttpsProxyAgent } from "https-proxy-agent";
import { proxyError, proxyFor } from "#shared/http/proxy";

/** Trusts the given authority in place of the usual ones, also through a proxy's tunnel. */
export function agentFor(url: URL, certificate: string | undefined): HttpAgent {
  const trust = certificate ? { ca: certificate } : {};
  const proxy = proxyFor(url.href);
  if (!proxy) return new (url.protocol === "https:" ? HttpsAgent : HttpAgent)({ keepAlive: true, ...trust });
  const { protocol, host, port, auth } = proxy;
  const address = new URL(`${protocol}//${host.includes(":") ? `[${host}]` : host}:${port}`);
  address.username = encodeURIComponent(auth?.username ?? "");
  address.password = encodeURIComponent(auth?.password ?? "");
  const agent = new HttpsProxyAgent(address, { keepAlive: true, ...trust });
  // The agent's own options serve only the connection to the proxy.
  const connect = agent.connect.bind(agent);
  agent.connect = async (request, options) => {
    let status = 0;
    request.once("proxyConnect", ({ statusCode }) => {
      status = statusCode;
    });
    // The tunnel forgets a host that is an IP address, and would hold the certificate against "localhost".
    const identity = {
      checkServerIdentity: (_: string, peer: PeerCertificate) =>
        checkServerIdentity(options.host ?? url.hostname, peer),
    };
    const socket = await connect(request, { ...options, ...trust, ...identity });
    if (status !== 200) throw proxyError("ClickHouse", status);
    return socket;
  };
  return agent;
}
