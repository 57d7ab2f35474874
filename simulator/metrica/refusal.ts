import { json, type Reply } from "../http.ts";

/** Thrown anywhere in a call, and answered in Metrica's error format. */
export class Refusal extends Error {
  readonly reply: Reply;

  constructor(status: number, type: string, message: string) {
    super(message);
    this.reply = json(status, { errors: [{ error_type: type, message }], code: status, message });
  }
}

export function invalid(message: string): Refusal {
  return new Refusal(400, "invalid_parameter", message);
}
