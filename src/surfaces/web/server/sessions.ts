import type { HttpBindings } from "@hono/node-server";
import { Hono } from "hono";
import { type Command, type Connection, FlotillaError, type Hub, type Reply } from "../../../protocol/index.ts";
import type { CreatedSession } from "../api.ts";
import { bodyOf } from "./body.ts";
import { commandSchema } from "./command-schema.ts";
import { Rejection } from "./errors.ts";
import { eventStream } from "./event-stream.ts";

export function sessionRoutes(hub: Hub, stopping: AbortSignal): Hono<{ Bindings: HttpBindings }> {
  return new Hono<{ Bindings: HttpBindings }>()
    .get("/", (context) => context.json(hub.list()))
    .post("/", async (context) => context.json({ id: await hub.create({}) } satisfies CreatedSession))
    .get("/:id/events", (context) => {
      const stream = eventStream(follow(hub, context.req.param("id")), context.env.outgoing, stopping);
      return context.body(stream, 200, { "Content-Type": "text/event-stream" });
    })
    .post("/:id/commands", async (context) => {
      const command = await bodyOf(context, commandSchema);
      return context.json(await request(hub, context.req.param("id"), command));
    });
}

export function follow(hub: Hub, id: string): Connection {
  try {
    return hub.follow(id);
  } catch (error) {
    throw error instanceof FlotillaError && error.code === "usage" ? new Rejection("not-found", error.message) : error;
  }
}

export function request(hub: Hub, id: string, command: Command): Promise<Reply> {
  const session = follow(hub, id);
  return session.request(command).finally(() => session.close());
}
