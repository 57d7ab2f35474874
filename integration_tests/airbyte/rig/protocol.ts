import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Readable } from "node:stream";
import { Ajv } from "ajv";
import { parse } from "yaml";
import { z } from "zod";

const descriptor = z.looseObject({ name: z.string(), namespace: z.string().optional() });
const stats = z.looseObject({ recordCount: z.number() }).optional();

// Written apart from the connectors' own types, or it would share their mistakes.
const messageSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("SPEC"), spec: z.looseObject({ connectionSpecification: z.looseObject({}) }) }),
  z.object({
    type: z.literal("CONNECTION_STATUS"),
    connectionStatus: z.object({ status: z.enum(["SUCCEEDED", "FAILED"]), message: z.string().optional() }),
  }),
  z.object({ type: z.literal("CATALOG"), catalog: z.object({ streams: z.array(descriptor) }) }),
  z.object({
    type: z.literal("RECORD"),
    record: z.object({
      stream: z.string(),
      namespace: z.string().optional(),
      emitted_at: z.int(),
      data: z.looseObject({}).refine((data) => Object.keys(data).length > 0, "is empty"),
    }),
  }),
  z.object({
    type: z.literal("STATE"),
    state: z.looseObject({
      stream: z.object({ stream_descriptor: descriptor, stream_state: z.unknown().optional() }).optional(),
      sourceStats: stats,
      destinationStats: stats,
    }),
  }),
  z.object({
    type: z.literal("LOG"),
    log: z.object({ level: z.enum(["FATAL", "ERROR", "WARN", "INFO", "DEBUG", "TRACE"]), message: z.string() }),
  }),
  z.object({
    type: z.literal("TRACE"),
    trace: z.looseObject({
      type: z.enum(["ERROR", "ESTIMATE", "STREAM_STATUS", "ANALYTICS"]),
      emitted_at: z.number(),
      error: z
        .object({
          message: z.string(),
          failure_type: z.enum(["config_error", "transient_error", "system_error"]).optional(),
        })
        .optional(),
      stream_status: z
        .object({ stream_descriptor: descriptor, status: z.enum(["STARTED", "RUNNING", "COMPLETE", "INCOMPLETE"]) })
        .optional(),
    }),
  }),
  z.object({ type: z.literal("CONTROL"), control: z.looseObject({ type: z.string(), emitted_at: z.number() }) }),
]);

export type Message = z.infer<typeof messageSchema>;
export type Descriptor = z.infer<typeof descriptor>;

export interface Failure {
  origin: "source" | "destination" | "platform";
  type: string;
  message: string;
}

export function streamKey({ name, namespace }: Descriptor): string {
  return namespace ? `${namespace}.${name}` : name;
}

/** Airbyte's own schema of its protocol, where the reference folder is at hand. */
function officialSchema(): ((definition: string, value: unknown) => string | undefined) | undefined {
  const folder = process.env.ROMI_REFERENCE_DIR;
  if (!folder) return undefined;
  const { definitions } = parse(readFileSync(join(folder, "data/airbyte_protocol.yaml"), "utf8"));
  const ajv = new Ajv({ strict: false, validateFormats: false }).addSchema({ definitions }, "protocol");
  return (definition, value) =>
    ajv.validate(`protocol#/definitions/${definition}`, value) ? undefined : ajv.errorsText();
}

export const officialFault = officialSchema();

/** The valid messages of an output. The platform skips any other line and goes on, so that is only a complaint. */
export async function* messagesOf(
  output: Readable,
  complain: (complaint: string) => void,
): AsyncGenerator<{ message: Message; line: string }> {
  for await (const line of linesOf(output)) {
    try {
      const value = JSON.parse(line);
      const fault = officialFault?.("AirbyteMessage", value);
      if (fault) throw new Error(fault);
      yield { message: messageSchema.parse(value), line };
    } catch (error) {
      complain(`A line is no valid message: ${line.slice(0, 200)} (${error.message})`);
    }
  }
}

/** Not `readline`, which also splits at U+2028 from Node 24 on. JSON leaves that character as it is. */
export async function* linesOf(output: Readable): AsyncGenerator<string> {
  let open = "";
  for await (const chunk of output.setEncoding("utf8")) {
    const lines = (open + chunk).split("\n");
    open = lines.pop();
    yield* lines;
  }
  if (open) yield open;
}
