import { Hono } from "hono";
import * as z from "zod";
import type { AgentStore } from "../../../protocol/index.ts";
import { bodyOf } from "./body.ts";

const draft = z.strictObject({
  isNew: z.boolean(),
  revision: z.string().optional(),
  copyOf: z.string().optional(),
  description: z.string(),
  prompt: z.string(),
  tools: z.array(z.string()).optional(),
  model: z.string().min(1).optional(),
  maxSteps: z.int().positive().optional(),
});

export function agentRoutes(store: AgentStore): Hono {
  return new Hono()
    .get("/", (context) => context.json(store.catalog()))
    .put("/:name", async (context) => {
      store.save(context.req.param("name"), await bodyOf(context, draft));
      return context.json(store.catalog());
    })
    .delete("/:name", (context) => {
      store.remove(context.req.param("name"));
      return context.json(store.catalog());
    });
}
