// The skills and command files that a session knows. They are found when they are first needed.
import type { SlashCommand } from "../../protocol/index.ts";
import { counted, oneLine } from "../../text/index.ts";
import type { FileNote } from "./entry.ts";
import { grantOf, type Skill } from "./skill-files.ts";
import { trustedAmong, USERS_OWN } from "./trust.ts";

/** However many skills there are, the system prompt describes as many as fit in this many bytes. */
const ROOM_IN_PROMPT = 4000;
const DESCRIPTION = { shortest: 70, longest: 400 };
const MAX_FOUND = 20;

interface Listing {
  skills: readonly Skill[];
  notes: readonly FileNote[];
}

const lineOf = ({ name, description }: Skill, length: number): string => `- ${name}: ${oneLine(description, length)}`;

export class SkillRegistry {
  readonly #find: () => Listing;
  #listing?: Listing & { promptList: string; folders: string[] };

  constructor(find: () => Listing) {
    this.#find = find;
  }

  /** Has them looked for again. */
  refresh(): void {
    this.#listing = undefined;
  }

  get all(): readonly Skill[] {
    return this.#current.skills;
  }

  get notes(): readonly FileNote[] {
    return this.#current.notes;
  }

  /** Empty if a model can use none. */
  get promptList(): string {
    return this.#current.promptList;
  }

  get folders(): readonly string[] {
    return this.#current.folders;
  }

  get commands(): SlashCommand[] {
    return this.all.flatMap(({ name, hint, description, isForUser }) =>
      isForUser ? { name, takes: hint, does: oneLine(description, 100) } : [],
    );
  }

  /** Those for a model that have most of the words. */
  search(query: string): string {
    const words = query
      .toLowerCase()
      .split(/[\s,-]+/)
      .filter(Boolean);
    const scoreOf = ({ name, description }: Skill) =>
      words.filter((word) => `${name} ${description.toLowerCase()}`.includes(word)).length;
    return this.all
      .filter((skill) => skill.isForModel && scoreOf(skill) > 0)
      .sort((a, b) => scoreOf(b) - scoreOf(a))
      .slice(0, MAX_FOUND)
      .map((skill) => lineOf(skill, DESCRIPTION.longest))
      .join("\n");
  }

  get #current() {
    if (this.#listing) return this.#listing;
    const { skills, notes } = this.#find();
    const folders = skills.flatMap(({ file, folder }) => (/\/skill\.md$/i.test(file) ? folder : []));
    this.#listing = { skills, notes, folders, promptList: describe(skills.filter(({ isForModel }) => isForModel)) };
    return this.#listing;
  }
}

function describe(skills: readonly Skill[]): string {
  const length = Math.max(
    DESCRIPTION.shortest,
    Math.min(DESCRIPTION.longest, Math.floor(ROOM_IN_PROMPT / skills.length) - 30),
  );
  const lines: string[] = [];
  let room = ROOM_IN_PROMPT;
  for (const skill of skills) {
    const line = lineOf(skill, length);
    room -= Buffer.byteLength(line) + 1;
    if (room < 0)
      return `${lines.join("\n")}\nThere are ${counted(skills.length - lines.length, "more skill")}. To find one, give use_skill some words as the name.`;
    lines.push(line);
  }
  return lines.join("\n");
}

/** The rules that its `allowed-tools` grant, which are none until the user has trusted them. */
export function trustedRulesOf(
  skill: Skill,
  { home, cwd }: { home: string; cwd: string },
): { rules: string[]; awaitsTrust: boolean } {
  const grant = grantOf(skill);
  if (!grant) return { rules: [], awaitsTrust: false };
  const isTrusted =
    skill.owner === "flotilla" || trustedAmong([grant], home, skill.owner === "user" ? USERS_OWN : cwd).length > 0;
  return { rules: isTrusted ? grant.value : [], awaitsTrust: !isTrusted };
}
