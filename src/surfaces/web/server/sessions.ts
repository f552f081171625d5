import type { HttpBindings } from "@hono/node-server";
import { Hono } from "hono";
import * as z from "zod";
import { type Command, type Hub, ITEM_FILTERS, requestOf, type SessionListing } from "../../../protocol/index.ts";
import { messageOf } from "../../../util/index.ts";
import type { CreatedSession, DeletedSession } from "../api.ts";
import type { Backend } from "./backend.ts";
import { bodyOf, commandOf } from "./body.ts";
import { documentsOf, download } from "./documents.ts";
import { HttpError } from "./errors.ts";
import { eventStream } from "./event-stream.ts";
import { imageOf } from "./images.ts";

export function sessionRoutes({ hub, models }: Backend, stopping: AbortSignal): Hono<{ Bindings: HttpBindings }> {
  return new Hono<{ Bindings: HttpBindings }>()
    .get("/", async (context) => {
      const words = context.req.query("search");
      return context.json(words?.trim() ? await hub.search(words) : hub.list());
    })
    .post("/", async (context) => {
      if (!models.status().model)
        throw new HttpError("no-model", "No model is configured. Choose one in the app, or run flotilla setup.");
      return context.json({ id: await hub.create({}) } satisfies CreatedSession);
    })
    .patch("/:id", async (context) => {
      const { title } = await bodyOf(context, z.strictObject({ title: text }));
      const { id } = find(hub, context.req.param("id"));
      await hub.rename(id, title);
      return context.json(find(hub, id));
    })
    .delete("/:id", async (context) =>
      context.json({ text: await hub.delete(find(hub, context.req.param("id")).id) } satisfies DeletedSession),
    )
    .get("/:id/images/:hash", ({ req }) => imageOf(hub, find(hub, req.param("id")).id, req.param("hash")))
    .get("/:id/events", (context) => {
      const session = hub.follow(find(hub, context.req.param("id")).id);
      return context.body(eventStream(session, context.env.outgoing, stopping), 200, {
        "Content-Type": "text/event-stream",
      });
    })
    .post("/:id/commands", async (context) => {
      const command = await commandOf(context, commandSchema);
      return context.json(await requestOf(hub, find(hub, context.req.param("id")).id, command, context.req.raw.signal));
    })
    .get("/:id/documents", async (context) => context.json(await documentsOf(find(hub, context.req.param("id")))))
    .get("/:id/documents/:name{.+}", ({ req }) => download(find(hub, req.param("id")), req.param("name")));
}

function find(hub: Hub, id: string): SessionListing {
  try {
    return hub.find(id);
  } catch (error) {
    throw new HttpError("not-found", messageOf(error));
  }
}

const text = z.string();
const key = text.max(200).optional();
const images = z.array(z.strictObject({ name: text, data: text })).optional();

const command = <Type extends Command["type"], Shape extends z.ZodRawShape>(type: Type, shape: Shape) =>
  z.strictObject({ type: z.literal(type), ...shape });

/** It lacks `map` and `resume_map`, which name files and a check that nobody is asked about. */
const commandSchema: z.ZodType<Command> = z.discriminatedUnion("type", [
  command("input", { text, key, images }),
  command("message", { text, key, images }),
  command("continue", { retry: z.boolean() }),
  command("interrupt", {}),
  command("steer", { agent: text, text, key, images }),
  command("answer", { question: text, text }),
  command("settle", { job: text.optional() }),
  command("output", { job: text }),
  command("files", {}),
  command("rows", { map: text, from: z.int().min(0), limit: z.int().min(1), filter: z.enum(ITEM_FILTERS).optional() }),
  command("item", { item: text }),
  command("computer", { folder: text.nullable() }),
]);
