import { json, type Reply } from "../http.ts";
import type { WebmasterSettings } from "./settings.ts";

/** Thrown from any depth to end a call with this reply. */
export class Refusal extends Error {
  readonly reply: Reply;

  constructor(reply: Reply) {
    super(`HTTP ${reply.status}`);
    this.reply = reply;
  }
}

export function apiError(status: number, code: string, message: string, extra: object = {}): Refusal {
  return new Refusal(json(status, { error_code: code, ...extra, error_message: message }));
}

/** The export calls name the same things with other keys. */
export function exportError(status: number, code: string, message: string, extra: object = {}): Refusal {
  return new Refusal(json(status, { code, message, ...extra }));
}

export function badField(name: string, value: unknown, message: string): Refusal {
  return apiError(400, "FIELD_VALIDATION_ERROR", message, { field_name: name, field_value: value ?? null });
}

export function noSuchResource(): Refusal {
  return apiError(404, "RESOURCE_NOT_FOUND", "Resource not found");
}

export function sparseJson(settings: WebmasterSettings, body: object): string {
  if (settings.missingValues === "null") return JSON.stringify(body);
  return JSON.stringify(body, (_, value: unknown) => value ?? undefined);
}

/** Yandex writes whole indicators as `96.0`, which `JSON.stringify` cannot. */
export function withFloats(text: string): string {
  return text.replace(/"(?:TOTAL_\w+|AVG_\w+|value)":\d+(?=[,}])/g, "$&.0");
}
