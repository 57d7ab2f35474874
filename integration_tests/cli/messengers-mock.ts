import { type Api, json } from "#simulator/http";

const BOT_TOKEN = "110201543:AAHdqTcvCH1vGWJxfSeofSAs0K5PALDsaw";
const HOOK_PATH = "/hooks/T0/s3cretHookKey";

/** A webhook and Telegram's Bot API, with what each has received. */
export function mockMessengers() {
  const hook: { subject: string; text: string }[] = [];
  const chat: string[] = [];
  const bot = { blocked: false };
  const api: Api = ({ url: { pathname }, body }) => {
    if (pathname === HOOK_PATH) return json(200, hook.push(JSON.parse(body)));
    if (!pathname.startsWith("/bot")) return undefined;
    const refuse = (error_code: number, description: string) =>
      json(error_code, { ok: false, error_code, description });
    const { chat_id, text } = JSON.parse(body);
    if (!pathname.startsWith(`/bot${BOT_TOKEN}/`)) return refuse(401, "Unauthorized");
    if (bot.blocked) return refuse(403, `Forbidden: ${pathname} was blocked`);
    if (String(chat_id) !== "-100123") return refuse(400, "Bad Request: chat not found");
    if (pathname.endsWith("/sendMessage")) {
      if (!text || text.length > 4096) return refuse(400, "Bad Request: message is too long");
      chat.push(text);
    }
    return json(200, { ok: true, result: {} });
  };
  const settings = (url: string) => ({
    webhook: url + HOOK_PATH,
    telegram: { token: BOT_TOKEN, chat_id: -100123, api_url: url },
  });
  return { api, settings, hook, chat, bot };
}
