import { type Context, Hono } from "hono";
import * as z from "zod";
import { misuse } from "../../../protocol/index.ts";
import type { ModelChooser } from "./backend.ts";
import { bodyOf } from "./body.ts";

const text = z.string();
const saveUnchecked = z.boolean().optional();
const keyRequest = z.strictObject({ provider: text, key: text.optional(), saveUnchecked });
const serversRequest = z.strictObject({ url: text.optional(), key: text.optional(), name: text.optional() });
const modelRequest = serversRequest.extend({ url: text, model: text, saveUnchecked });
const serverEdit = z.strictObject({ url: text, key: text.nullish(), saveUnchecked });

const MAX_LENGTH = 4000;

async function answer<Form extends { url?: string; key?: string | null }>(
  context: Context,
  schema: z.ZodType<Form>,
  work: (form: Form, signal: AbortSignal) => Promise<object>,
): Promise<Response> {
  const form = await bodyOf(context, schema);
  // A person types these, so their faults are told in a sentence and not by the schema.
  for (const [what, typed] of Object.entries({ URL: form.url, key: form.key }))
    if (typed && typed.length > MAX_LENGTH) throw misuse(`That is too long to be a ${what}. Paste only the ${what}.`);
  return context.json(await work(form, context.req.raw.signal));
}

export function setupRoutes(models: ModelChooser): Hono {
  return new Hono()
    .get("/", (context) => context.json(models.status()))
    .post("/key", (context) => answer(context, keyRequest, models.useKey))
    .post("/servers", (context) => answer(context, serversRequest, models.findServers))
    .put("/servers/:name", (context) =>
      answer(context, serverEdit, (edit, signal) => models.editServer(context.req.param("name"), edit, signal)),
    )
    .delete("/servers/:name", (context) => context.json(models.removeServer(context.req.param("name"))))
    .post("/model", (context) => answer(context, modelRequest, models.useServer));
}
