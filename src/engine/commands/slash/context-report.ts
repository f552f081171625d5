// `/context`: what the main agent's next request is made of.
import { type Message, mainOf } from "../../../protocol/index.ts";
import { counted, formatCount, formatTable, weightOf } from "../../../text/index.ts";
import { fitInstructions } from "../../agents/index.ts";
import type { SessionServices } from "../../fleet/index.ts";
import { sizeOf, weightOfImages } from "../../journal/index.ts";
import { imagesIn, promptTokens } from "../../loop/index.ts";
import { isMcpName } from "../../policy/index.ts";

export function describeContext({ ledger, agents, setup }: SessionServices): string {
  const main = mainOf(ledger.state);
  const config = agents.configFor(main);
  const context = ledger.contextOf(main.id);
  const { name: model, contextWindow } = config.model;
  const sum = (weights: readonly number[]) => weights.reduce((all, each) => all + each, 0);
  const said = (role: Message["role"]) => sum(context.messages.filter((each) => each.role === role).map(sizeOf));
  const tools = (title: string, isMcp: boolean): [string, number] => {
    const specs = config.specs.filter(({ name }) => isMcpName(name) === isMcp);
    return [`${title} (${specs.length})`, sum(specs.map((spec) => weightOf(JSON.stringify(spec))))];
  };
  const images = imagesIn(context.messages);
  const files = fitInstructions(agents.instructions, contextWindow).map(({ name, text }) => [name, text] as const);
  const inSystem = [...files, ["Skills", setup.skills.promptList] as const]
    .filter(([, text]) => config.system.includes(text))
    .map(([title, text]): [string, number] => [title, weightOf(text)]);
  const parts: [string, number][] = [
    ["System prompt", weightOf(config.system) - sum(inSystem.map(([, weight]) => weight))],
    ...inSystem,
    tools("Tools", false),
    tools("MCP tools", true),
    ["Messages and sub-agents' results", said("user") - weightOfImages(images)],
    [counted(images.length, "image"), weightOfImages(images)],
    ["Replies", said("assistant")],
    ["Results of tools", said("tool")],
  ];
  // The total rests on the provider's count, and is shared out by size.
  const total = promptTokens(config, context);
  const weight = sum(parts.map(([, each]) => each));
  const figures = (tokens: number) => [
    formatCount(Math.round(tokens)).padStart(formatCount(contextWindow).length),
    `${((100 * tokens) / contextWindow).toFixed(1)}%`.padStart(6),
  ];
  const rows = parts.flatMap(([title, each]) => (each > 0 ? [[title, ...figures((total * each) / weight)]] : []));
  return [
    `About ${formatCount(total)} of the ${formatCount(contextWindow)} tokens that ${model} holds are in use.`,
    formatTable([...rows, ["Free", ...figures(Math.max(0, contextWindow - total))]], "  "),
  ].join("\n");
}
