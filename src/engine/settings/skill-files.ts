// Finds and reads skills and command files, whichever program they were written for.
import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { isBuiltInName } from "../../protocol/index.ts";
import { oneLine } from "../../text/index.ts";
import { isIn } from "../../util/index.ts";
import { foldersDownTo } from "../os/index.ts";
import { listOf, splitFrontMatter, wordsOf } from "./agent-files/front-matter.ts";
import type { Entry, FileNote } from "./entry.ts";
import { translateRule } from "./imports/rules.ts";
import { type Found, MarkdownFiles } from "./markdown-files.ts";

interface SkillText {
  description: string;
  /** What its arguments are. */
  hint?: string;
  body: string;
  /** As they are written. */
  allowedTools: string[];
  isForModel: boolean;
  isForUser: boolean;
  /** Fields that would change how it runs. */
  ignored: string[];
  /** The real path of its folder. */
  folder: string;
}

/** A command file is a skill that only the user can run. */
export interface Skill extends SkillText {
  name: string;
  file: string;
  /** Flotilla's own home needs no trust. */
  owner: "project" | "user" | "flotilla";
}

export interface SkillPlaces {
  home: string;
  userHome: string;
  cwd: string;
  imports: boolean;
}

const OTHERS = [".agents", ".claude"];
const NOT_KEPT = ["model", "context", "agent", "hooks", "disallowedtools"];
const KEYS = new Set([
  ...NOT_KEPT,
  "name",
  "description",
  "argumenthint",
  "allowedtools",
  "disablemodelinvocation",
  "userinvocable",
  "whentouse",
  "license",
  "metadata",
  "compatibility",
  "version",
]);
const LONGEST_DESCRIPTION = 1024;

/** For the whole process, since the review of trust and the session both look. */
const files = new MarkdownFiles(readSkillFile);

function readSkillFile(file: string, text: string): SkillText {
  const real = realpathSync.native(file);
  // A cloned repository must not be able to put one of the user's other files into a request.
  if (!/\.md$/i.test(real)) throw new Error("it links to a file that is not Markdown");
  const { fields, body } = /^\s*---/.test(text)
    ? splitFrontMatter(text, KEYS)
    : { fields: [], body: text.replace(/\r\n?/g, "\n").trim() };
  const field = (key: string) => fields.find((each) => each.key === key);
  const words = (key: string) => wordsOf(field(key) ?? { key, written: key, text: "" });
  const description =
    [words("description"), words("whentouse")].join(" ").trim() || (/^#* *(\S.*)/m.exec(body)?.[1] ?? "");
  return {
    description: oneLine(description, LONGEST_DESCRIPTION),
    hint: oneLine(words("argumenthint"), 60) || undefined,
    body,
    allowedTools: listOf(field("allowedtools") ?? { text: "" }),
    isForModel: !/^(true|yes|on)$/i.test(words("disablemodelinvocation")),
    isForUser: !/^(false|no|off)$/i.test(words("userinvocable")),
    ignored: fields.flatMap(({ key, written }) => (NOT_KEPT.includes(key) ? written : [])),
    folder: dirname(real),
  };
}

const skillsIn = (folder: string): Found<SkillText>[] =>
  files.each(folder, (_, path) =>
    ["SKILL.md", "skill.md"]
      .map((name) => `${path}/${name}`)
      .filter(existsSync)
      .slice(0, 1)
      .map((file) => files.read(file)),
  );

/** Of two with one name, a skill wins over a command file, and then the nearer one. */
export function findSkills({ home, userHome, cwd, imports }: SkillPlaces): { skills: Skill[]; notes: FileNote[] } {
  const others = imports ? OTHERS : [];
  const places = new Map<string, Skill["owner"]>();
  const [top = cwd] = foldersDownTo(cwd);
  for (const folder of foldersDownTo(cwd).reverse())
    for (const name of [".flotilla", ...others]) places.set(join(folder, name), "project");
  places.set(home, "flotilla");
  for (const name of others) places.set(join(userHome, name), "user");

  const skills = new Map<string, Skill>();
  const notes: FileNote[] = [];
  /** A cloned repository must not be able to open the user's other files, or their folders, by a link. */
  function unlessLeaving(found: Found<SkillText>, owner: Skill["owner"]): Found<SkillText> {
    if ("problem" in found || owner !== "project" || isIn(top, found.folder)) return found;
    const isSharedSkill = /\/skill\.md$/i.test(realpathSync.native(found.file));
    return isSharedSkill ? found : { file: found.file, problem: "it links to a file outside the project" };
  }
  function add(given: Found<SkillText>, written: string, rest: Partial<SkillText> & Pick<Skill, "owner">): void {
    const found = unlessLeaving(given, rest.owner);
    const [name, { file }] = [written.toLowerCase().replace(/\s+/g, "-"), found];
    const note = (text: string, isProblem = false) => {
      notes.push({ file, text, isProblem });
    };
    const nearer = skills.get(name);
    if ("problem" in found) note(`is not loaded: ${found.problem}`, true);
    else if (nearer) note(`is not used: ${nearer.file} has the same name`);
    if ("problem" in found || nearer) return;
    const isBuiltIn = isBuiltInName(name);
    if (isBuiltIn) note(`cannot be run as /${name}, which is built in`);
    if (found.ignored.length > 0) note(`is loaded, but these fields are ignored: ${found.ignored.join(", ")}`);
    skills.set(name, { ...found, ...rest, name, isForUser: found.isForUser && !isBuiltIn });
  }
  for (const [place, owner] of places)
    for (const found of skillsIn(`${place}/skills`)) add(found, basename(dirname(found.file)), { owner });
  for (const [place, owner] of places)
    for (const found of files.below(`${place}/commands`, (name) => /^readme\.md$/i.test(name)))
      add(found, found.file.slice(`${place}/commands/`.length, -".md".length).replaceAll("/", ":"), {
        owner,
        isForModel: false,
      });
  return { skills: [...skills.values()], notes };
}

/** Its `allowed-tools` as a setting that needs trust. Undefined if they allow nothing. */
export function grantOf({ allowedTools, file, name }: Skill): (Entry & { value: string[] }) | undefined {
  const value = [...new Set(allowedTools.flatMap((rule) => translateRule(rule, false, { cwd: "", root: "" }).rules))];
  const shown = `while it runs, allow ${allowedTools.join(", ")}`;
  return value.length > 0 ? { path: ["skills", name], value, source: file, awaitsVariable: false, shown } : undefined;
}
