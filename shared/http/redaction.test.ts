import { expect, it } from "vitest";
import { z } from "zod";
import { parseAnswer } from "./answers.ts";
import { excerpt, redact } from "./redaction.ts";

const TOKEN = "y0_AgAAAAB7kQ9zXw3LmN5pRt8VbC2dEf";

it.each([TOKEN, "p@ss word"])("leaves nothing of %s, wherever an excerpt cuts it", (secret) => {
  for (let kept = 1; kept <= secret.length; kept++) {
    expect(redact(excerpt(`Bad: ${secret} was sent`, 5 + kept), [secret])).toMatch(/^Bad: \*\*\*…?$/);
  }
});

it("masks a secret that the server itself has shortened, and no ordinary word", () => {
  expect(redact(`Token ${TOKEN.slice(0, 20)}... or ...${TOKEN.slice(-14)}`, [TOKEN])).toBe("Token ***... or ...***");
  expect(redact("romi can't open the warehouse", ["romi-warehouse-1"])).toBe("romi can't open the warehouse");
});

it("shows no piece of a secret in an answer that is not JSON", async () => {
  for (const body of [TOKEN, `{"token": ${TOKEN}}`, `${"x".repeat(90)}${TOKEN}`]) {
    const said = Promise.resolve().then(() => parseAnswer("Yandex", body, z.unknown()));
    await expect(said.catch((error) => redact(error.message, [TOKEN]))).resolves.toMatch(/^(?!.*y0_).*not JSON/);
  }
});
