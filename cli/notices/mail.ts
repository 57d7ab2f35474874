import { z } from "zod";
import { SECOND } from "#shared/days/clock";
import { messageOf } from "#shared/errors";
import { redact } from "#shared/http/redaction";
import { choice, integer, list, parseSettings, section, text } from "#shared/settings/values";
import type { Channel, Notice } from "./channels.ts";

const PORTS = { tls: 465, starttls: 587, none: 25 };
const PATIENCE_MS = 20 * SECOND;

const mailbox = (): z.ZodType<string> =>
  text(300).refine((value) => /^\P{Cc}+@[^\s@]+$/u.test(value), "must be an address like name@example.com.");

const mailShape = {
  to: list(mailbox(), 50).refine((addresses) => addresses.length > 0, "needs an address."),
  from: mailbox().optional(),
  host: text(255).refine((value) => !value.includes("/"), "must be a host name like smtp.yandex.ru."),
  port: integer(1, 65535).optional(),
  security: choice(["tls", "starttls", "none"]).optional(),
  username: text().optional(),
  password: z.string().optional(),
};
export const MAIL_KEYS = Object.keys(mailShape);

/** Unless `security` is "none", nothing travels unencrypted. `where` names the settings in an error. */
export function mailChannel(typed: unknown, where: string): Channel {
  const settings = parseSettings(section(mailShape), typed, where);
  const { host, username, password = "", to } = settings;
  const security = settings.security ?? ((settings.port ?? PORTS.tls) === PORTS.tls ? "tls" : "starttls");
  const port = settings.port ?? PORTS[security];
  const from = settings.from ?? (username?.includes("@") ? username : to[0]);

  /** Sends a notice or, given none, only logs in. */
  async function connect(notice?: Notice): Promise<void> {
    const transport = (await import("nodemailer")).createTransport({
      host,
      port,
      secure: security === "tls",
      requireTLS: security === "starttls",
      ignoreTLS: security === "none",
      ...(username && { auth: { user: username, pass: password } }),
      connectionTimeout: PATIENCE_MS,
      greetingTimeout: PATIENCE_MS,
      socketTimeout: PATIENCE_MS,
    });
    try {
      await (notice ? transport.sendMail({ from, to, ...notice }) : transport.verify());
    } catch (error) {
      const cause = redact(messageOf(error), [password]).trim();
      throw new Error(
        `Mail through ${host}:${port} failed: ${cause}. Check "notify": host, port, security and password.`,
      );
    } finally {
      transport.close();
    }
  }

  return { name: "Mail", send: connect, check: () => connect().then(() => `${host} lets romi in. No mail was sent.`) };
}
