import { z } from "zod";
import { daySchema } from "../days/calendar.ts";

/** How things stood when days were ordered. That, not the time of the download, decides whether they settle. */
export const orderContextSchema = z.object({ newest: daySchema.optional(), reload: z.string().optional() });

export type OrderContext = z.infer<typeof orderContextSchema>;
