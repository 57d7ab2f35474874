import { unescape as percentDecode } from "node:querystring";
import { type Call, json, type Reply } from "../http.ts";
import { checkScope, checkUser, type Scope } from "./access.ts";
import { limits, placeOrder, regions, taskStatus } from "./export-calls.ts";
import type { Task } from "./export-tasks.ts";
import { linkHistory, queryHistory, sqiHistory } from "./histories.ts";
import { importantUrls } from "./important-pages.ts";
import { popularQueries } from "./popular.ts";
import { noSuchResource, sparseJson } from "./replies.ts";
import type { Site } from "./settings.ts";
import { openSite, siteDetails, siteList } from "./sites.ts";
import { summaryOn } from "./traffic.ts";
import type { World } from "./world.ts";

const ADDRESS = /^\/v4\/user(?:\/([^/]+)\/hosts(?:\/([^/]+)(\/.+)?)?)?$/;
const DOWNLOAD = "/pro/serp/queries/download/";

/** Answers a call whose token is good, or throws a `Refusal`. */
export function route(world: World, tasks: Task[], call: Call): Reply {
  const { settings } = world;
  const { pathname, searchParams: query } = call.url;
  // A closing slash is optional on GET, and required on the one POST.
  const match = ADDRESS.exec(call.method === "GET" ? pathname.replace(/\/$/, "") : pathname);
  if (!match) throw noSuchResource();
  const [, userId, hostId, resource = ""] = match;
  if (call.method !== (resource === DOWNLOAD ? "POST" : "GET")) throw noSuchResource();

  if (userId !== undefined) checkUser(settings, userId);
  if (hostId === undefined) {
    checkScope(settings, "HOST_LIST");
    return json(200, userId === undefined ? { user_id: settings.userId } : siteList(settings));
  }

  const id = percentDecode(hostId);
  function site(needs: "listed" | "verified" | "loaded", scope: Scope = "COMMON"): Site {
    checkScope(settings, scope);
    return openSite(settings, id, needs);
  }

  switch (resource) {
    case "":
      return json(200, siteDetails(settings, site("listed", "HOST_LIST")));
    case "/summary":
      return json(200, sparseJson(settings, summaryOn({ ...world, site: site("loaded") }, world.today())));
    case "/search-queries/popular":
      return popularQueries(world, site("loaded"), query);
    case "/search-queries/all/history":
      return queryHistory(world, site("loaded"), query);
    case "/links/external/history":
      return linkHistory(world, site("verified", "EXTERNAL_LINKS"), query);
    case "/sqi-history":
      return sqiHistory(world, site("verified"), query);
    case "/important-urls":
      return json(
        200,
        sparseJson(settings, { urls: importantUrls({ ...world, site: site("verified") }, world.today()) }),
      );
    case "/pro/limits":
      return limits(world, tasks, site("verified"));
    case "/pro/serp/dates":
      site("verified");
      return json(200, { dates: world.publishedDays("exports").reverse() });
    case "/pro/regions":
      site("verified");
      return regions(query);
    case DOWNLOAD:
      return placeOrder(world, tasks, site("verified"), call);
    default:
      if (!resource.startsWith(DOWNLOAD)) throw noSuchResource();
      return taskStatus(world, tasks, site("verified"), resource.slice(DOWNLOAD.length), call);
  }
}
