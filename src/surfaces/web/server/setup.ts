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

/** A person types these, so their faults are told in a sentence and not by the schema. */
async function formOf<Form extends { url?: string; key?: string | null }>(
  context: Context,
  schema: z.ZodType<Form>,
): Promise<Form> {
  const form = await bodyOf(context, schema);
  for (const [what, typed] of Object.entries({ URL: form.url, key: form.key }))
    if (typed && typed.length > MAX_LENGTH) throw misuse(`That is too long to be a ${what}. Paste only the ${what}.`);
  return form;
}

export function setupRoutes(models: ModelChooser): Hono {
  const answering =
    <Form extends object>(schema: z.ZodType<Form>, work: (form: Form, signal: AbortSignal) => Promise<object>) =>
    async (context: Context) =>
      context.json(await work(await formOf(context, schema), context.req.raw.signal));

  return new Hono()
    .get("/", (context) => context.json(models.status()))
    .post("/key", answering(keyRequest, models.useKey))
    .post("/servers", answering(serversRequest, models.findServers))
    .put("/servers/:name", (context) =>
      answering(serverEdit, (edit, signal) => models.editServer(context.req.param("name"), edit, signal))(context),
    )
    .delete("/servers/:name", (context) => context.json(models.removeServer(context.req.param("name"))))
    .post("/model", answering(modelRequest, models.useServer));
}
