import { type SimulatedDirect, simulateDirect } from "./direct/index.ts";
import { type Api, type LoopbackServer, serve } from "./http.ts";
import { type MetricaSimulator, simulateMetrica } from "./metrica/index.ts";
import { type SimulatedRates, simulateRates } from "./rates/index.ts";
import { type SimulatedWebmaster, simulateWebmaster } from "./webmaster/index.ts";

export interface SimulatedYandex extends LoopbackServer {
  direct: SimulatedDirect;
  metrica: MetricaSimulator;
  webmaster: SimulatedWebmaster;
  rates: SimulatedRates;
}

/** All the APIs on one loopback address, describing one shop. Each part's `settings` may be changed afterwards. */
export async function simulateYandex(now: () => number, otherApis: Api[] = []): Promise<SimulatedYandex> {
  const parts = {
    direct: simulateDirect({ now }),
    metrica: simulateMetrica({ now }),
    webmaster: simulateWebmaster({ now }),
    rates: simulateRates({ now }),
  };
  const server = await serve([...otherApis, ...Object.values(parts).map(({ api }) => api)]);
  return {
    ...server,
    ...parts,
    async close() {
      await server.close();
      await parts.metrica.close();
    },
  };
}
