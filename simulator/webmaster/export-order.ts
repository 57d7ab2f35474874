import { isDay } from "../calendar.ts";
import type { Call } from "../http.ts";
import { encodedPath } from "./export-rows.ts";
import { apiError, badField, exportError } from "./replies.ts";
import type { World } from "./world.ts";

const MOST_PATHS_AND_DATES = 100;

interface OrderForm {
  paths: string[];
  dates: string[];
  regionIds: number[];
  usePaid: boolean;
}

function fields(call: Call): Record<string, unknown> {
  const malformed = apiError(400, "ENTITY_VALIDATION_ERROR", "The body must be an object sent as application/json");
  if (!call.headers["content-type"]?.startsWith("application/json")) throw malformed;
  try {
    return { ...JSON.parse(call.body) };
  } catch {
    throw malformed;
  }
}

function list(name: string, value: unknown): unknown[] {
  if (value === undefined || Array.isArray(value)) return value ?? [];
  throw badField(name, value, "Expected a list");
}

export function readOrder(world: World, call: Call): OrderForm {
  const { booleanTariff, rawPaths } = world.settings;
  const body = fields(call);
  const tariff = booleanTariff === "accepted" ? String(body.use_pro_tariff) : body.use_pro_tariff;
  if (tariff !== "true" && tariff !== "false") {
    throw badField("use_pro_tariff", body.use_pro_tariff, 'Expected the string "true" or "false"');
  }

  const dates = list("dates", body.dates);
  const paths = list("paths", body.paths);
  const regionIds = list("region_ids", body.region_ids);
  const isPath = (path: unknown): path is string =>
    typeof path === "string" && /^\/\S*$/.test(path) && (rawPaths !== "refused" || encodedPath(path) === path);
  const isRegion = (id: unknown): id is number => Number.isInteger(id) && Number(id) > 0;
  if (dates.length === 0) throw exportError(400, "EMPTY_DATES", "Dates cannot be empty");
  if (paths.length === 0) throw exportError(400, "EMPTY_PATHS", "Paths cannot be empty");
  if (paths.length + dates.length > MOST_PATHS_AND_DATES) {
    throw exportError(413, "PAYLOAD_TOO_LARGE", "Too many paths and dates");
  }
  if (!dates.every(isDay)) throw badField("dates", String(dates), "Expected dates");
  if (!paths.every(isPath)) throw exportError(400, "URLS_ARE_CORRUPTED", "Some paths are not valid");
  if (!regionIds.every(isRegion)) throw exportError(400, "WRONG_REGIONS", "Region ids must be positive");

  const available = new Set(world.publishedDays("exports"));
  const unavailable = dates.filter((day) => !available.has(day));
  if (unavailable.length > 0) {
    throw exportError(400, "SOME_DATES_ARE_UNAVAILABLE", "Some dates have no data", { unavailable_dates: unavailable });
  }
  return { paths, dates, regionIds, usePaid: tariff === "true" };
}
