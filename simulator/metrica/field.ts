type Integer = `${"U" | ""}Int${8 | 16 | 32 | 64}`;
type ItemType = Integer | "Float64" | "String" | "Date" | "DateTime";

/** 64-bit integers are decimal strings, times are `YYYY-MM-DD hh:mm:ss`, and `null` is no value. */
export type Item = string | number | null;
export type Value = Item | Item[];

export interface Field<Row> {
  /** Without `ym:s:` or `ym:pv:`. */
  name: string;
  type: ItemType;
  isArray: boolean;
  value: (row: Row) => Value;
}

export function scalars<Row>(type: ItemType, values: Record<string, (row: Row) => Item>): Field<Row>[] {
  return Object.entries(values).map(([name, value]) => ({ name, type, isArray: false, value }));
}

export function arrays<Row>(type: ItemType, values: Record<string, (row: Row) => Item[]>): Field<Row>[] {
  return Object.entries(values).map(([name, value]) => ({ name, type, isArray: true, value }));
}

/** The fields of one part of a row, as fields of the row. */
export function through<Row, Part>(part: (row: Row) => Part, fields: Field<Part>[], prefix = ""): Field<Row>[] {
  return fields.map((field) => ({ ...field, name: prefix + field.name, value: (row) => field.value(part(row)) }));
}

/** Parallel arrays with one item for each of a row's parts. */
export function parallel<Row, Part>(prefix: string, parts: (row: Row) => Part[], fields: Field<Part>[]): Field<Row>[] {
  return fields.map(({ name, type, value }) => ({
    name: prefix + name,
    type,
    isArray: true,
    value: (row) => parts(row).map(value) as Item[],
  }));
}

export function only<Row>(fields: Field<Row>[], names: RegExp): Field<Row>[] {
  return fields.filter(({ name }) => names.test(name));
}

export function except<Row>(fields: Field<Row>[], names: RegExp): Field<Row>[] {
  return fields.filter(({ name }) => !names.test(name));
}
