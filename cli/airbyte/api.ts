import { z } from "zod";
import { type Clock, MINUTE } from "#shared/days/clock";
import { ConfigError, TransientError } from "#shared/errors";
import { parseAnswer } from "#shared/http/answers";
import { request } from "#shared/http/client";
import { isPassing } from "#shared/http/passing";
import { excerpt, redact } from "#shared/http/redaction";
import { retry } from "#shared/http/retry";

interface AirbyteAccess {
  url: string;
  /** Absent where Airbyte runs with authentication off. */
  credentials: { client_id: string; client_secret: string } | undefined;
  /** Airbyte's errors may quote the settings that it refuses. */
  secrets: string[];
}

type Method = "GET" | "POST" | "PUT" | "PATCH";
type Query = Record<string, string | number>;

const SERVICE = "Airbyte";
const PAGE = 100;
/** Airbyte starts a container to add a definition or read a schema, which can take minutes. */
const SILENCE_MS = 10 * MINUTE;
const LOGIN_CURE =
  'Set AIRBYTE_CLIENT_ID and AIRBYTE_CLIENT_SECRET, in the environment or .env, to what "abctl local credentials" prints.';
const ROLE_CURE =
  "It accepted the credentials, but their user lacks a role. Use those of an administrator of the workspace.";

/** Airbyte's public API, from version 1.6. */
export class AirbyteApi {
  readonly #access: AirbyteAccess;
  readonly #clock: Clock;
  #token: string | undefined;

  constructor(access: AirbyteAccess, clock: Clock) {
    this.#access = access;
    this.#clock = clock;
  }

  async get<T>(path: string, schema: z.ZodType<T>, query: Query = {}): Promise<T> {
    return retry(this.#clock, async () => parseAnswer(SERVICE, await this.#call("GET", path, { query }), schema));
  }

  async list<T>(path: string, item: z.ZodType<T>, query: Query = {}): Promise<T[]> {
    const schema = z.object({ data: z.array(item).default([]), next: z.string().nullish() });
    const items: T[] = [];
    for (;;) {
      const { data, next } = await this.get(path, schema, { ...query, limit: PAGE, offset: items.length });
      items.push(...data);
      if (!next || data.length === 0) return items;
    }
  }

  /** Never repeated: if only the answer was lost, the next run finds the object by its name. */
  async create(path: string, body: unknown, idKey: string): Promise<string> {
    const answer = await this.#call("POST", path, { body });
    return parseAnswer(SERVICE, answer, z.object({ [idKey]: z.string() }))[idKey] as string;
  }

  async update(method: "PUT" | "PATCH", path: string, body: unknown): Promise<void> {
    await retry(this.#clock, () => this.#call(method, path, { body }));
  }

  async #call(method: Method, path: string, parts: { query?: Query; body?: unknown }): Promise<string> {
    const { credentials, url, secrets } = this.#access;
    let answer = this.#token || !credentials ? await this.#send(method, path, parts) : undefined;
    // A token lasts 15 minutes. Registering many connections takes longer, so a 401 asks for a new one.
    if (credentials && (!answer || answer.status === 401)) {
      this.#token = undefined;
      answer = await this.#send("POST", "/applications/token", { body: credentials });
      if (answer.status === 200) {
        this.#token = parseAnswer(SERVICE, answer.text, z.object({ access_token: z.string() })).access_token;
        answer = await this.#send(method, path, parts);
      } else if (answer.status === 400) answer.status = 401;
    }
    const { status, text } = answer ?? { status: 401, text: "" };
    if (status < 300) return text;
    const detail = redact(excerpt(text, 500), [...secrets, credentials?.client_secret ?? "", this.#token ?? ""]);
    const problem = `Airbyte answered ${method} ${path} with HTTP ${status}: ${detail}`;
    if (status === 403 && this.#token) throw new ConfigError(`${problem} ${ROLE_CURE}`);
    if (status === 401 || status === 403) {
      throw new ConfigError(`Airbyte at ${url} refused access${detail && `: ${detail}`}. ${LOGIN_CURE}`);
    }
    if (status === 404) throw new ConfigError(`${problem} Check --url. Airbyte must be 1.6 or later.`);
    if (method === "POST" && path.includes("/definitions/")) {
      throw new Error(`${problem} Airbyte starts the image at this step, so load or push it first.`);
    }
    throw isPassing(status) ? new TransientError(problem) : new Error(problem);
  }

  #send(
    method: Method,
    path: string,
    { query, body }: { query?: Query; body?: unknown },
  ): Promise<{ status: number; text: string }> {
    return request(
      {
        service: SERVICE,
        url: `${this.#access.url}/api/public/v1${path}`,
        method,
        query,
        headers: { "Content-Type": "application/json", ...(this.#token && { Authorization: `Bearer ${this.#token}` }) },
        body: body === undefined ? undefined : JSON.stringify(body),
        silenceMs: SILENCE_MS,
      },
      async (response) => ({ status: response.status, text: await response.text() }),
    );
  }
}
