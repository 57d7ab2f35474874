import { BlockList, isIPv4 } from "node:net";
import { unescape as percentDecoded } from "node:querystring";
import { ConfigError, TransientError } from "../errors.ts";
import { isPassing } from "./passing.ts";

interface OutgoingProxy {
  protocol: string;
  host: string;
  port: number;
  auth?: { username: string; password: string } | undefined;
}

function isExempt({ hostname, host }: URL, entry: string): boolean {
  const [, network = "", bits] = /^(.+)\/([12]?\d|3[0-2])$/.exec(entry) ?? [];
  if (isIPv4(network)) {
    const subnet = new BlockList();
    subnet.addSubnet(network, Number(bits));
    return subnet.check(hostname);
  }
  const domain = entry.replace(/^\*?\./, "");
  return entry === "*" || [hostname, host].some((name) => `.${name}`.endsWith(`.${domain}`));
}

/**
 * The proxy for an address, from the variables as curl reads them. axios reads them too, but it takes `host:3128` for
 * an HTTPS proxy, sends a password still percent-encoded, and does not exempt the hosts of a listed domain.
 */
export function proxyFor(address: string, env: NodeJS.ProcessEnv = process.env): OutgoingProxy | undefined {
  const url = new URL(address);
  const variable = (name: string): string => (env[name.toLowerCase()] || env[name] || "").trim();
  const name = [url.protocol === "https:" ? "HTTPS_PROXY" : "HTTP_PROXY", "ALL_PROXY"].find(variable);
  const exempt = variable("NO_PROXY")
    .toLowerCase()
    .match(/[^\s,]+/g);
  if (!name || exempt?.some((entry) => isExempt(url, entry))) return undefined;

  const typed = variable(name);
  const proxy = URL.parse(typed.includes("://") ? typed : `http://${typed}`);
  if (!proxy || !/^https?:$/.test(proxy.protocol)) {
    throw new ConfigError(
      `${name} is not the address of an HTTP proxy. Write it as http://host:port or http://login:password@host:port, ` +
        "with signs in the password percent-encoded.",
    );
  }
  const { protocol, hostname, port, username, password } = proxy;
  return {
    protocol,
    host: hostname.replace(/^\[|\]$/g, ""),
    port: Number(port || (protocol === "https:" ? 443 : 80)),
    auth: username ? { username: percentDecoded(username), password: percentDecoded(password) } : undefined,
  };
}

export function proxyError(service: string, status: number): Error {
  const refusal = `The proxy did not let the call to ${service} through (HTTP ${status}).`;
  if (isPassing(status)) return new TransientError(refusal);
  const cure = status === 407 ? "Put its login and password into its address" : "Have that host allowed there";
  return new ConfigError(`${refusal} ${cure}, or list the host in NO_PROXY.`);
}
