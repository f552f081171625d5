import { type Context, Hono } from "hono";
import * as z from "zod";
import type { ModelChooser } from "./backend.ts";
import { bodyOf } from "./body.ts";

const text = z.string().max(4000);
const keyRequest = z.strictObject({ provider: text, key: text, saveUnchecked: z.boolean().optional() });
const serversRequest = z.strictObject({ url: text.optional(), key: text.optional() });
const modelRequest = z.strictObject({ url: text, model: text, key: text.optional() });

const answering =
  <Body>(schema: z.ZodType<Body>, work: (body: Body, signal: AbortSignal) => Promise<object>) =>
  async (context: Context) =>
    context.json(await work(await bodyOf(context, schema), context.req.raw.signal));

export function setupRoutes(models: ModelChooser): Hono {
  return new Hono()
    .get("/", (context) => context.json(models.status()))
    .post("/key", answering(keyRequest, models.useKey))
    .post("/servers", answering(serversRequest, models.findServers))
    .post("/model", answering(modelRequest, models.useServer));
}
