// The kinds of agent that a session knows.
import { misuse, oneLine, refusal } from "../../protocol/index.ts";
import { BUILT_IN_AGENTS, type Definition, ORCHESTRATOR } from "../settings/index.ts";

export function definitionsWith(own: readonly Definition[]): Definition[] {
  const all = [...BUILT_IN_AGENTS];
  for (const definition of own) {
    const { name = "", description, prompt } = definition;
    if (!/^[a-z][\w-]{0,63}$/i.test(name) || !description || !prompt) {
      throw misuse(`The agent "${oneLine(name, 64)}" needs a name of one word, a description and a prompt.`);
    }
    if ([ORCHESTRATOR, ...all].some((known) => known.name === name.toLowerCase()))
      throw misuse(`There is already an agent called ${name}.`);
    all.push({ ...definition, name: name.toLowerCase() });
  }
  return all;
}

export function definitionIn(definitions: readonly Definition[], kind: string): Definition {
  const found = definitions.find(({ name }) => name === kind.trim().toLowerCase());
  if (found) return found;
  throw refusal(
    `There is no kind of agent called "${oneLine(kind, 60)}". The kinds are: ${definitions.map(({ name }) => name).join(", ")}.`,
  );
}
