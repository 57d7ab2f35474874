import { z } from "zod";
import { ConfigError } from "../errors.ts";
import { readJsonOrMessages } from "../settings/files.ts";
import { descriptorSchema } from "./messages.ts";

export interface SelectedStream {
  name: string;
  namespace?: string | undefined;
  /** The fields that the user left selected. Absent when the catalog does not list them. */
  properties?: ReadonlySet<string> | undefined;
  fullRefresh: boolean;
  /** The destination mode is "overwrite". Airbyte's "Clear" sets it, and so does a sync that was set up without a mode. */
  overwrite: boolean;
}

const streamSchema = descriptorSchema.extend({
  json_schema: z.looseObject({ properties: z.record(z.string(), z.unknown()).optional() }).optional(),
});
const configuredSchema = z.object({
  stream: streamSchema,
  sync_mode: z.string().optional(),
  destination_sync_mode: z.string().optional(),
});
const discoveredSchema = streamSchema.transform((stream): z.infer<typeof configuredSchema> => ({ stream }));
const streamsSchema = z.object({ streams: z.array(z.union([configuredSchema, discoveredSchema])) });
const catalogSchema = z.union([
  streamsSchema,
  z.object({ catalog: streamsSchema }).transform(({ catalog }) => catalog),
]);

/** Takes Airbyte's configured catalog or the output of `discover`. */
function parseCatalog(value: unknown): SelectedStream[] | undefined {
  return catalogSchema.safeParse(value).data?.streams.map(({ stream, sync_mode, destination_sync_mode }) => ({
    name: stream.name,
    namespace: stream.namespace ?? undefined,
    properties: stream.json_schema?.properties && new Set(Object.keys(stream.json_schema.properties)),
    fullRefresh: sync_mode === "full_refresh",
    overwrite: destination_sync_mode === "overwrite",
  }));
}

export async function readCatalog(path: string): Promise<SelectedStream[]> {
  const catalog = (await readJsonOrMessages(path, "catalog")).map(parseCatalog).find(Boolean);
  if (catalog) return catalog;
  throw new ConfigError(`${path} holds no catalog. Give the output of "discover", or leave --catalog out.`);
}
