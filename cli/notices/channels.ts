// The ways in which a notice reaches people: the `notify` key of romi.yaml.
import { z } from "zod";
import { SECOND } from "#shared/days/clock";
import { messageOf } from "#shared/errors";
import { parseErrorBody } from "#shared/http/answers";
import { request } from "#shared/http/client";
import { excerpt, redact } from "#shared/http/redaction";
import { address, parseSettings, section, text, token } from "#shared/settings/values";
import type { Project } from "../project/project.ts";
import { withVariables } from "../project/yaml-file.ts";
import { MAIL_KEYS, mailChannel } from "./mail.ts";

export interface Notice {
  subject: string;
  text: string;
}

export interface Channel {
  name: string;
  send(notice: Notice): Promise<void>;
  /** Tries what can be tried without sending anything, and answers with a line for the user. */
  check(): Promise<string>;
}

/** Telegram is often out of reach from Russia, and must not hold the other channels up. */
const SILENCE_MS = 15 * SECOND;
/** Telegram takes 4,096 characters. */
const MAX_CHARACTERS = 4000;

const telegramSchema = section({
  token: token(),
  chat_id: text(100).refine((id) => /^(-?\d+|@\w+)$/.test(id), "must be a number such as -100123, or @channel."),
  api_url: address().default("https://api.telegram.org"),
});
const notifySchema = section({
  webhook: text(2000)
    .refine(
      (url) => /^https?:\/\/\S+$/i.test(url) && URL.canParse(url),
      "must be an address that starts with https://.",
    )
    .optional(),
  telegram: telegramSchema.optional(),
  ...Object.fromEntries(MAIL_KEYS.map((key) => [key, z.unknown().optional()])),
});

const whole = ({ subject, text }: Notice): string => excerpt(`${subject}\n\n${text}`, MAX_CHARACTERS);

/** A JSON POST. The address is a secret, and no error shows it. */
async function post(service: string, url: string, body: object, secrets: string[], cure: string): Promise<void> {
  const headers = { "Content-Type": "application/json" };
  try {
    const call = { service, url, method: "POST", headers, body: JSON.stringify(body), silenceMs: SILENCE_MS } as const;
    await request(call, async (response) => {
      if (response.status < 300) return;
      const answer = await response.text();
      const said = parseErrorBody(answer, z.object({ description: z.string() }))?.description ?? answer;
      throw new Error(`HTTP ${response.status} from ${service}: ${excerpt(said, 200)}`);
    });
  } catch (error) {
    throw new Error(`${redact(messageOf(error), secrets).replace(/[.:\s]*$/, ".")} ${cure}`);
  }
}

function webhookChannel(url: string): Channel {
  const { host, pathname, search, password, searchParams } = new URL(url);
  const secrets = [url, host, pathname + search, password, ...pathname.split("/"), ...searchParams.values()];
  return {
    name: "Webhook",
    send(notice) {
      // Slack and Mattermost read <…> as a link and @word as a call, and a client's name or an error may hold either.
      const text = whole(notice).replace(/<(?=\S)|(?<!\w)@(?=\w)/g, "$&\u200b");
      return post("the webhook", url, { text, subject: notice.subject }, secrets, 'Check "webhook" in "notify".');
    },
    check: async () => 'the address is well formed. "romi check --notify" sends a notice to it.',
  };
}

function telegramChannel({ token, chat_id, api_url }: z.infer<typeof telegramSchema>): Channel {
  const cure = 'Check "telegram" in "notify", and that the bot is in the chat.';
  const call = (method: string, body: object): Promise<void> =>
    post("Telegram", `${api_url}/bot${token}/${method}`, { chat_id, ...body }, [token], cure);
  return {
    name: "Telegram",
    // With no parse_mode, Telegram shows the text as it is.
    send: (notice) => call("sendMessage", { text: whole(notice) }),
    check: () => call("getChat", {}).then(() => "the bot can see the chat. Nothing was sent."),
  };
}

export function channelsOf({ path, outline, variables }: Project): Channel[] {
  const where = `${path}, "notify"`;
  const typed = withVariables(outline.notify ?? {}, variables, where);
  const { webhook, telegram, ...mail } = parseSettings(notifySchema, typed, `${where},`);
  return [
    ...(Object.keys(mail).length > 0 ? [mailChannel(mail, `${where},`)] : []),
    ...(webhook ? [webhookChannel(webhook)] : []),
    ...(telegram ? [telegramChannel(telegram)] : []),
  ];
}
