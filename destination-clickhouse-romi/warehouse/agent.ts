import { Agent as HttpAgent } from "node:http";
import { Agent as HttpsAgent } from "node:https";
import { checkServerIdentity, type PeerCertificate } from "node:tls";
import { HttpsProxyAgent } from "https-proxy-agent";
import { proxyError, proxyFor } from "#shared/http/proxy";

/** An agent that trusts only the given CA certificate, if there is one. It does so through a proxy too. */
export function agentFor(url: URL, certificate: string | undefined): HttpAgent {
  const trust = certificate ? { ca: certificate } : {};
  const proxy = proxyFor(url.href);
  if (!proxy) return new (url.protocol === "https:" ? HttpsAgent : HttpAgent)({ keepAlive: true, ...trust });
  const { protocol, host, port, auth } = proxy;
  const address = new URL(`${protocol}//${host.includes(":") ? `[${host}]` : host}:${port}`);
  address.username = encodeURIComponent(auth?.username ?? "");
  address.password = encodeURIComponent(auth?.password ?? "");
  const agent = new HttpsProxyAgent(address, { keepAlive: true, ...trust });
  // The options above apply to the connection to the proxy. Those for ClickHouse itself must be added here.
  const connect = agent.connect.bind(agent);
  agent.connect = async (request, options) => {
    let status = 0;
    request.once("proxyConnect", ({ statusCode }) => {
      status = statusCode;
    });
    // When the host is an IP address, the library would check the certificate against "localhost" instead.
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
