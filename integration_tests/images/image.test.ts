import { chmodSync } from "node:fs";
import { isAbsolute } from "node:path";
import { describe, expect, it } from "vitest";
import { check } from "../airbyte/rig/commands.ts";
import { DESTINATION, PACKAGE, SOURCES, setStage, WEBMASTER } from "../airbyte/stage.ts";
import { fileWith } from "../support/executables.ts";
import { podsOf } from "./container.ts";
import { engine } from "./images.ts";

const { podOf, connectors } = podsOf(PACKAGE.version);
const imageOf = (name) => `romi/${name}:${PACKAGE.version}`;

describe.each([...SOURCES, DESTINATION])("the image of %s", (name) => {
  const shell = async (script) => (await (await podOf(name)).exec(["sh", "-c", script], { workingDir: "/" })).output;

  it("has an absolute entry point, the same in Airbyte's variable, and labels that match its name", async () => {
    const [{ Config }] = JSON.parse(await engine("image", "inspect", imageOf(name)));
    expect(isAbsolute(Config.Entrypoint[0])).toBe(true);
    expect(Config.Env).toContain(`AIRBYTE_ENTRYPOINT=${Config.Entrypoint.join(" ")}`);
    expect(`${Config.Labels["io.airbyte.name"]}:${Config.Labels["io.airbyte.version"]}`).toBe(imageOf(name));
  });

  it("runs as airbyte, who owns /airbyte, has a folder for temporary files, and has the tools of Airbyte's script", async () => {
    const script =
      "id; stat -c %U /airbyte; sleep 0 && [ -w $(mktemp) ] && mv $(mktemp) /airbyte/moved && kill -0 $$ && echo ready";
    expect(await shell(script)).toBe("uid=1000(airbyte) gid=1000(airbyte) groups=1000(airbyte)\nairbyte\nready\n");
  });

  it("holds one bundle and no engine", async () => {
    const script =
      "find / -xdev -regex '.*/@?\\(lib\\)?chdb.*' -print -o -path '/airbyte/*js' -print -o -path /build -print 2> /dev/null";
    expect(await shell(script)).toBe("/airbyte/connector.mjs\n");
  });
});

it("says that the destination's image has no embedded engine", async () => {
  const answer = await check({ connector: connectors(DESTINATION), config: { url: "file:./warehouse" } });
  expect(answer).toEqual({ status: "FAILED", message: expect.stringMatching(/embedded.*http/is) });
});

it("runs by hand with docker run", async () => {
  const config = fileWith((await setStage(connectors)).source(WEBMASTER).config);
  chmodSync(config, 0o644);
  const run = ["run", "--rm", "--pull=never", "--network=host", "-v", `${config}:/config.json:ro`, imageOf(WEBMASTER)];
  const output = await engine(...run, "check", "--config", "/config.json");
  expect(output).toContain('"status":"SUCCEEDED"');
});
