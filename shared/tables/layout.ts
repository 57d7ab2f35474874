import { z } from "zod";
import { COLUMN_TYPES, type ColumnTypeName } from "./column-types.ts";
import { MEANING } from "./meanings.ts";

export const columnNameSchema = z.string().regex(/^[A-Za-z][A-Za-z0-9_]{0,127}$/);

const columnSchema = z
  .object({
    name: columnNameSchema,
    type: z.enum(Object.keys(COLUMN_TYPES) as ColumnTypeName[]),
    array: z.boolean().optional(),
    nullable: z.boolean().optional(),
    /** The IANA zone of a `DateTime`. */
    zone: z
      .string()
      .regex(/^[\w/+-]{1,64}$/)
      .optional(),
    /** It can't be deselected in Airbyte. */
    required: z.boolean().optional(),
    /** How the settings define its values, such as "without VAT". It is stored as the comment, and a column never mixes two. */
    meaning: z.string().max(200).regex(MEANING).optional(),
    /** The wrong meaning that the first release noted for the same settings. A comment that has it is corrected. */
    former_meaning: z.string().max(200).regex(MEANING).optional(),
  })
  .refine((column) => !(column.nullable && (column.array || column.type === "Label")), "can't be nullable");

const MAX_COLUMNS = 1000;

/** A table's columns and keys. The destination writes the SQL from this, so a source sends none. */
export const layoutSchema = z
  .object({
    columns: z.array(columnSchema).min(1).max(MAX_COLUMNS),
    sort_key: z.array(columnNameSchema).min(1),
    /** A table without one is a snapshot. */
    day_column: columnNameSchema.optional(),
    /** Set where a batch may hold only some paths of a day. */
    path_column: columnNameSchema.optional(),
    /** By the day column itself, by its number YYYYMMDD, by its month, or not at all (then it gets a minmax index). */
    partition: z.enum(["day", "day_number", "month", "none"]),
    /**
     * The last columns, filled by the destination. "import": `rc_import_id Nullable(Int32)` and
     * `rc_created_at Nullable(DateTime)`. "created": `rc_created_at DateTime`.
     */
    technical: z.enum(["import", "created", "none"]),
    /** Columns whose names start with this are added after the chosen fields and before `rc_*`. */
    trailing_prefix: columnNameSchema.optional(),
    /**
     * Text columns that Yandex gives only as they are today, such as the UTM tags of an ad's link. When a day is read
     * again, rows keep the values that their `key` had. `settings` is a digest of the settings that decide the values:
     * once it changes, the look-back takes today's. A reload always does.
     */
    kept: z
      .object({ columns: z.array(columnNameSchema), key: z.array(columnNameSchema), settings: z.string().max(64) })
      .optional(),
  })
  .refine(({ columns }) => new Set(columns.map(({ name }) => name)).size === columns.length, "repeats a column")
  .refine(
    (layout) =>
      [...layout.sort_key, layout.day_column, layout.path_column].every(
        (key) => key === undefined || layout.columns.some(({ name, required }) => name === key && required),
      ),
    "has a key that is not a required column",
  )
  .refine((layout) => layout.partition === "none" || layout.day_column !== undefined, "has partitions but no day");

export type Column = z.infer<typeof columnSchema>;
export type Layout = z.infer<typeof layoutSchema>;
