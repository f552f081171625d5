import * as z from "zod";
import { describeAgent } from "../../display/index.ts";
import {
  agentOf,
  type Delegation,
  hasEnded,
  RESEARCH_DEPTHS,
  type ResultId,
  runOfResult,
} from "../../protocol/index.ts";
import { stop } from "./controls.ts";
import { agentId, defineTool, type Outcome, remoteArgument, reply, type Tool, words } from "./tool.ts";
import { type Call, requestStateOf, waitFor } from "./waiting.ts";

export const delegateTask = (hasWorkers: boolean): Tool =>
  defineTool({
    name: "delegate_task",
    description:
      "Start a sub-agent in the workspace. It sees only task and context. By default this returns its ref at once: start all that can run in parallel, then collect their results with wait_agents.",
    inputSchema: z.strictObject({
      task: words.describe("The whole brief"),
      description: z.string().optional().describe("A label of a few words"),
      context: z.string().optional().describe("What it needs to know"),
      agent: z
        .string()
        .optional()
        .describe("Its kind, such as explore, developer or research; default general-purpose"),
      name: z.string().optional().describe("One word, usable as its id"),
      background: z.boolean().optional().describe("false waits for the result, and stops the agent if cancelled"),
      model: z.string().optional().describe("large, medium, small or provider/id"),
      resume: z.string().optional().describe("An ended agent's id: it takes the task with its conversation intact"),
      paths: z
        .array(words)
        .max(100)
        .optional()
        .describe("Folders, files or globs: it may write only there, and no other sub-agent may"),
      max_steps: z.int().min(1).optional(),
      max_tokens: z.int().min(1).optional().describe("Its budget, input plus output"),
      depth: z.enum(RESEARCH_DEPTHS).optional().describe("For research"),
      after: z.array(agentId).max(100).optional().describe("Agents that must complete first; it gets their results"),
      isolation: z.enum(["worktree"]).optional().describe("Work in a git worktree, merged back when it completes"),
      check: words.optional().describe("A command that must pass for it to complete, such as npm test"),
      output_schema: z.looseObject({}).optional().describe("A JSON Schema that its result must fit"),
      ...remoteArgument(hasWorkers),
    }),
    async run({ background = true, max_steps, max_tokens, output_schema, ...rest }, call) {
      const delegation: Delegation = {
        ...rest,
        maxSteps: max_steps,
        maxTokens: max_tokens,
        outputSchema: output_schema,
      };
      const started = requestStateOf(call).started ?? (await start(call, delegation));
      return background ? receiptFor(call, started) : awaitResult(call, started);
    },
  });

async function start({ session, request }: Call, delegation: Delegation): Promise<ResultId> {
  request.signal.throwIfAborted();
  const { started } = await session.connection.request({ type: "delegate", delegation });
  if (!started) throw new Error("The session started no agent.");
  return { from: started.agent, run: started.run };
}

function receiptFor({ session: { state } }: Call, started: ResultId): Outcome {
  const { warning } = runOfResult(state, started);
  const summary = `${describeAgent(agentOf(state, started.from))}. Collect its result with wait_agents.`;
  return reply(warning ? `${summary}\nWarning: ${warning}` : summary);
}

async function awaitResult(call: Call, started: ResultId): Promise<Outcome> {
  const { session, request } = call;
  const agent = agentOf(session.state, started.from);
  const run = runOfResult(session.state, started);
  const isOver = () => hasEnded(run.status);
  try {
    const callState = { ...requestStateOf(call), started };
    const forms = await session.delivery.reserving(started, () => waitFor(call, [agent], isOver, callState));
    if (forms) return forms;
  } catch (error) {
    if (!session.closing.aborted && !isOver()) await stop(session, agent);
    throw error;
  }
  if (!isOver()) return receiptFor(call, started);
  const [text] = session.delivery.deliver([started], request.id).texts;
  return reply(text ?? `${describeAgent(agent)}; read_agent shows its result`, run.status !== "completed");
}
