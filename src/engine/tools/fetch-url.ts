import * as z from "zod";
import { defineTool, type Tool } from "../agent/index.ts";
import type { Web } from "../web/index.ts";

export const fetchUrl = (_: { web: Web }): Tool =>
  defineTool({
    name: "fetch_url",
    description: "To be written.",
    input: z.object({}),
    plan() {
      throw new Error("to be written");
    },
  });
