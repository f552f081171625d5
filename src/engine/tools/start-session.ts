import * as z from "zod";
import { labelOf } from "../../protocol/index.ts";
import { startProxy } from "../fleet/index.ts";
import { defineTool, type Tool } from "../loop/index.ts";
import { flag, words } from "./arguments.ts";
import type { ToolServices } from "./services.ts";

export const startSession = ({ fleet }: ToolServices): Tool =>
  defineTool({
    name: "start_session",
    description:
      "Start a whole session, with its own fleet, in a process that outlives this one. Only for long work that must go on after the user leaves, or when they ask for a teammate; else use delegate_task.",
    input: z.strictObject({
      task: words.describe("The whole brief"),
      pane: flag.optional().describe("Open it as a teammate in a terminal pane"),
    }),
    plan: ({ task, pane = false }, context) => ({
      label: task,
      effects: { fleet: "returns", delegates: { kind: "session", scope: [] }, repeatable: true },
      preview: () => task,
      run() {
        const { agent, run } = startProxy(fleet, context, task, pane);
        const { warning } = run;
        const receipt = `${labelOf(agent)} has started as session ${agent.id}. Its result will come to you by itself.`;
        return { text: warning ? `${receipt}\nWarning: ${warning}` : receipt, fingerprintText: "started" };
      },
    }),
  });
