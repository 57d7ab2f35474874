import { z } from "zod";
import { ConfigError } from "#shared/errors";
import type { AirbyteApi } from "./api.ts";

type Side = "source" | "destination";

export interface Image {
  name: string;
  dockerRepository: string;
  dockerImageTag: string;
}

interface ConnectionPlan {
  name: string;
  sourceId: string;
  destinationId: string;
  streams: string[];
  cronExpression: string;
}

/** Called after each step. A dry run calls it and skips the step. */
type OnStep = (action: "create" | "update" | "keep", what: string) => void;

const definitionSchema = z.object({
  id: z.string(),
  name: z.string(),
  dockerRepository: z.string(),
  dockerImageTag: z.string(),
});
const objectSchema = z.object({
  name: z.string(),
  definitionId: z.string().optional(),
  sourceId: z.string().optional(),
  destinationId: z.string().optional(),
  connectionId: z.string().optional(),
  status: z.string().optional(),
});
/** The id of an object that a dry run would have made. */
const DRY_RUN_ID = "unmade";

export async function chooseWorkspace(api: AirbyteApi, typed: string | undefined): Promise<string> {
  const all = await api.list("/workspaces", z.object({ workspaceId: z.string(), name: z.string() }));
  const [only, other] = all.filter(({ workspaceId, name }) => !typed || typed === workspaceId || typed === name);
  if (only && !other) return only.workspaceId;
  const known = all.map(({ workspaceId, name }) => `${name} (${workspaceId})`).join(", ");
  throw new ConfigError(`Name one of Airbyte's workspaces with --workspace: ${known || "it has none yet"}.`);
}

/** Creates or updates a workspace's objects. Each is looked for first, so a second run adds nothing. */
export class Workspace {
  readonly #api: AirbyteApi;
  readonly #id: string;
  readonly #dryRun: boolean;
  readonly #onStep: OnStep;
  readonly #lists = new Map<string, z.infer<typeof objectSchema>[]>();

  constructor(api: AirbyteApi, id: string, dryRun: boolean, onStep: OnStep) {
    this.#api = api;
    this.#id = id;
    this.#dryRun = dryRun;
    this.#onStep = onStep;
  }

  async definition(side: Side, image: Image): Promise<string> {
    const path = `/workspaces/${this.#id}/definitions/${side}s`;
    const what = `definition ${image.dockerRepository}:${image.dockerImageTag}`;
    const { data } = await this.#api.get(path, z.object({ data: z.array(definitionSchema) }));
    const found = data.find(({ dockerRepository }) => dockerRepository === image.dockerRepository);
    if (!found) return this.#create(what, path, image, "id");
    if (found.dockerImageTag === image.dockerImageTag) this.#onStep("keep", what);
    else
      await this.#update(what, "PUT", `${path}/${found.id}`, {
        name: found.name,
        dockerImageTag: image.dockerImageTag,
      });
    return found.id;
  }

  /** Airbyte masks secrets in its answers, so settings can't be compared and are always sent. */
  async actor(side: Side, name: string, definitionId: string, configuration: unknown): Promise<string> {
    const what = `${side} "${name}"`;
    const found = (await this.#list(`/${side}s`)).find((actor) => actor.name === name);
    const id = found?.[`${side}Id`];
    if (!id) {
      return this.#create(what, `/${side}s`, { name, workspaceId: this.#id, definitionId, configuration }, `${side}Id`);
    }
    if ((found.definitionId ?? definitionId) !== definitionId) {
      throw new ConfigError(
        `Airbyte's ${what} runs another image, and a second one would load the same tables. ` +
          "Give the --image-prefix that it was registered with, or delete it in Airbyte.",
      );
    }
    await this.#update(what, "PUT", `/${side}s/${id}`, { name, configuration });
    return id;
  }

  async connection(
    { name, sourceId, destinationId, streams, cronExpression }: ConnectionPlan,
    when: string,
  ): Promise<void> {
    const what = `connection "${name}", ${when}`;
    const settings = {
      // Without a mode Airbyte erases the state before each sync, and without propagation it strips new columns.
      configurations: { streams: streams.map((stream) => ({ name: stream, syncMode: "incremental_append" })) },
      nonBreakingSchemaUpdatesBehavior: "propagate_columns",
      schedule: { scheduleType: "cron", cronExpression },
    };
    // Streams and columns follow from the settings, so a schema that Airbyte cached may be stale.
    if (!this.#dryRun) await this.#api.get("/streams", z.unknown(), { sourceId, destinationId, ignoreCache: "true" });
    const found = (await this.#list("/connections")).find(
      (connection) =>
        connection.sourceId === sourceId &&
        connection.destinationId === destinationId &&
        connection.status !== "deprecated",
    );
    if (found) await this.#update(what, "PATCH", `/connections/${found.connectionId}`, settings);
    else {
      const body = { name, sourceId, destinationId, namespaceDefinition: "destination", status: "active", ...settings };
      await this.#create(what, "/connections", body, "connectionId");
    }
  }

  async #list(path: string): Promise<z.infer<typeof objectSchema>[]> {
    const items = this.#lists.get(path) ?? (await this.#api.list(path, objectSchema, { workspaceIds: this.#id }));
    this.#lists.set(path, items);
    return items;
  }

  async #create(what: string, path: string, body: unknown, idKey: string): Promise<string> {
    const id = this.#dryRun ? DRY_RUN_ID : await this.#api.create(path, body, idKey);
    this.#onStep("create", what);
    return id;
  }

  async #update(what: string, method: "PUT" | "PATCH", path: string, body: unknown): Promise<void> {
    if (!this.#dryRun) await this.#api.update(method, path, body);
    this.#onStep("update", what);
  }
}
