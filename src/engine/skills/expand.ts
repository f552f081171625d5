import { describeJobState } from "../../display/index.ts";
import { type Agent, FlotillaError, isRecoverable, refusal } from "../../protocol/index.ts";
import { excerptOfFailure, headWithin, mentionsIn, oneLine } from "../../text/index.ts";
import { attempt } from "../../util/index.ts";
import { authorizeUnasked, permissionsOf, type SessionServices } from "../fleet/index.ts";
import { readText } from "../os/index.ts";
import { mentionedFile, READING } from "../policy/index.ts";
import { type Skill, trustedRulesOf } from "../settings/index.ts";
import { Arguments } from "./arguments.ts";

/** A fence that is tagged `!`, or `!` and a code span at the start of a word. */
const COMMAND = /^[ \t]*```![ \t]*\n([\s\S]*?)\n[ \t]*```[ \t]*$|(?<=^|\s)!`([^`\n]+)`/gm;
const COMMAND_MS = 120_000;
const ROOM = { output: 20_000, file: 30_000 };
const MAX_FILES = 10;

const commandsIn = ({ body }: Skill, args: Arguments): string[] =>
  [...body.matchAll(COMMAND)].map(([, fenced, inline]) => args.inCommand(fenced ?? inline ?? ""));

export const commandsOf = (skill: Skill, args: string): string[] => commandsIn(skill, new Arguments(skill, args));

interface Use {
  agent: Agent;
  args: string;
  /** A file that a model's arguments name is not attached, since that read would pass the hooks by. */
  isByUser?: boolean;
  signal: AbortSignal;
}

/** `rules` are what it grants for the turn. Rejects if one of its commands may not run, or fails. */
export async function expandSkill(
  services: SessionServices,
  skill: Skill,
  use: Use,
): Promise<{ text: string; rules: string[] }> {
  const { workspaces, setup } = services;
  if (workspaces.permissions().deny.forPath([READING], workspaces.pathsOf().resolve(skill.file)))
    throw refusal(`A rule of the user's denies reading ${skill.file}.`);
  const { rules, awaitsTrust } = trustedRulesOf(skill, setup.request);
  const args = new Arguments(skill, use.args);
  // The template is cut up first, so that no argument and no output can become a command.
  const prose = skill.body
    .split(COMMAND)
    .filter((_, index) => index % 3 === 0)
    .map((part) => args.inText(part));
  const commands = commandsIn(skill, args);
  const outputs = await runCommands(services, commands, { ...use, rules }).catch((error: unknown) => {
    if (!isRecoverable(error)) throw error;
    throw refusal(
      `${skill.name} has not run. ${error.message}${awaitsTrust ? " Its allowed-tools wait for flotilla trust." : ""}`,
    );
  });
  const parts = [
    /\/skill\.md$/i.test(skill.file) && `The skill ${skill.name}, whose own files are in ${skill.folder}:`,
    prose.map((part, index) => part + (outputs[index] ?? "")).join(""),
    !args.areUsed && args.text && `ARGUMENTS: ${args.text}`,
    ...mentionsIn(use.isByUser ? prose.join(" ") : skill.body)
      .flatMap((name) => attachment(services, use.agent, name) ?? [])
      .slice(0, MAX_FILES),
  ];
  return { text: parts.filter(Boolean).join("\n\n"), rules };
}

/** None runs unless all may. */
async function runCommands(
  services: SessionServices,
  commands: readonly string[],
  { agent, signal, rules }: Use & { rules: string[] },
): Promise<string[]> {
  const { jobs } = services.workspaces;
  const nameOf = (command: string) => `Its command \`${oneLine(command, 120)}\``;
  const policies = await Promise.all(
    commands.map((command) =>
      authorizeUnasked(services, agent, command, rules).catch((error: unknown) => {
        throw error instanceof FlotillaError ? refusal(`${nameOf(command)} may not run. ${error.message}`) : error;
      }),
    ),
  );
  const outputs: string[] = [];
  for (const [index, command] of commands.entries()) {
    const request = { agent: agent.id, command, timeoutMs: COMMAND_MS, sandboxPolicy: policies[index] };
    const { end, output } = await jobs.capture(request, signal, ROOM.output);
    if (end.exitCode !== 0)
      throw refusal(
        `${nameOf(command)} failed (${describeJobState({ end })})${output && `: ${excerptOfFailure(output)}`}.`,
      );
    outputs.push(output);
  }
  return outputs;
}

/** Undefined unless it is a text file. One that the agent could not read unasked is only named. */
function attachment(services: SessionServices, agent: Agent, name: string): string | undefined {
  const { path, remark } = mentionedFile(permissionsOf(services, agent.id), name) ?? {};
  if (!path || remark) return remark;
  const text = attempt(() => readText(path.real));
  if (text === undefined) return undefined;
  const start = headWithin(text, ROOM.file);
  return `The file ${path.name}:\n${start}${start === text ? "" : "\n[Cut. Read the file for the rest.]"}`;
}
