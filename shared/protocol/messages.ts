import { z } from "zod";
import type { FailureType } from "../errors.ts";

export const descriptorSchema = z.looseObject({ name: z.string(), namespace: z.string().nullish() });
export type Descriptor = z.infer<typeof descriptorSchema>;

/** The `state` of a STATE message. Unknown keys are kept, as an echo must carry them back. */
export const stateSchema = z.looseObject({
  type: z.string().optional(),
  stream: z.looseObject({ stream_descriptor: descriptorSchema, stream_state: z.unknown().optional() }).optional(),
});
export type State = z.infer<typeof stateSchema>;

export type JsonSchema = Record<string, unknown>;

export interface Spec {
  protocol_version: "0.2.0";
  connectionSpecification: JsonSchema;
  supported_destination_sync_modes?: string[];
  supportsIncremental?: boolean;
}

export interface DiscoveredStream {
  name: string;
  json_schema: JsonSchema;
  supported_sync_modes: string[];
  source_defined_cursor: boolean;
  default_cursor_field?: string[] | undefined;
  source_defined_primary_key?: string[][] | undefined;
  is_resumable: boolean;
}

export type StreamStatus = "STARTED" | "RUNNING" | "COMPLETE" | "INCOMPLETE";

interface Failure {
  message: string;
  failure_type: FailureType;
  stack_trace?: string | undefined;
  stream_descriptor?: Descriptor | undefined;
}

type Trace = { emitted_at: number } & (
  | { type: "ERROR"; error: Failure }
  | { type: "STREAM_STATUS"; stream_status: { stream_descriptor: Descriptor; status: StreamStatus } }
);

/** Every message but RECORD, which is written and read as bytes. */
export type Message =
  | { type: "SPEC"; spec: Spec }
  | { type: "CONNECTION_STATUS"; connectionStatus: { status: "SUCCEEDED" | "FAILED"; message: string } }
  | { type: "CATALOG"; catalog: { streams: DiscoveredStream[] } }
  | { type: "STATE"; state: State }
  | { type: "TRACE"; trace: Trace }
  | { type: "LOG"; log: { level: "INFO" | "WARN"; message: string; lasting?: true } };

/** A RECORD line is this, the row as a JSON object, and `RECORD_END`. */
export function recordStart(stream: string, emittedAt: number): string {
  return `{"type":"RECORD","record":{"stream":${JSON.stringify(stream)},"emitted_at":${emittedAt},"data":`;
}

export const RECORD_END = "}}\n";
