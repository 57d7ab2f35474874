import { describe, expect, it } from "vitest";
import { specOf } from "./form.ts";
import { section, text } from "./values.ts";

describe("Airbyte's form", () => {
  it("shows the default and the examples of a value that is tidied first", () => {
    const settings = section({
      host: text()
        .default("a.ru")
        .meta({ examples: ["b.ru"] }),
    });
    expect(specOf(settings).connectionSpecification.properties.host).toMatchObject({
      default: "a.ru",
      examples: ["b.ru"],
    });
  });
});
