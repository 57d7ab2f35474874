import type { Value } from "./field.ts";
import { CURRENT_FIELDS, knownField, type Rows } from "./field-names.ts";
import { givenCells } from "./log-lines.ts";
import { type LoggedDay, ROWS } from "./rows.ts";
import type { LogSource } from "./settings.ts";

/** Right values by full field name. They come from the generator and have never been text in a file. */
export type TrueRow = Record<string, Value>;

export interface TruthOptions {
  /** Names in any spelling that the API takes; they become the keys. Default: all current fields. */
  fields?: string[];
  attribution?: string;
  /** Default: the first counter. */
  counterId?: number;
}

/** The simulator can't know what a given raw cell means, so such fields are left out. */
export function* trueRows<Source extends LogSource>(
  source: Source,
  logged: LoggedDay,
  { fields = CURRENT_FIELDS[source], attribution }: TruthOptions,
): Generator<[TrueRow, Rows[Source]]> {
  const named = fields.map((name) => ({ name, field: knownField(source, name, attribution) }));
  let place = 0;
  for (const made of ROWS[source](logged, 0)) {
    const given = givenCells(source, logged.day.given[source]?.[place++]);
    const row: TrueRow = {};
    for (const { name, field } of named) if (!given.has(field.name)) row[name] = field.value(made);
    yield [row, made];
  }
}
