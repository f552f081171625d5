import { posix } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { objectionsTo, type Permissions, parseRule } from "../../../src/engine/policy/index.ts";
import { matchesWildcard, RuleSet, ruleForCommand, ruleForPath } from "../../../src/engine/policy/rule-set.ts";
import type { ResolvedPath } from "../../../src/util/index.ts";

const seeded = { seed: 1, numRuns: 400 };
const FOLDERS = { workspace: "/work (1)", userHome: "/home/me" };

function place(path: string, from = FOLDERS.workspace): ResolvedPath {
  const real = posix.resolve(from, path);
  const outside = !real.startsWith(`${FOLDERS.workspace}/`);
  return { real, written: real, outside, name: outside ? real : posix.relative(FOLDERS.workspace, real) };
}

/** Only judges the command: nothing is run. */
function judge(command: string, mode: Permissions["mode"], { allow = [], deny = [] }: Record<string, string[]>) {
  const permissions: Permissions = {
    ...{ mode, planning: false, isConfined: false, manualDelegation: false, approved: [], definitions: [] },
    ...{ home: "/home/me/.flotilla", outputFolder: "/home/me/.flotilla/output" },
    allow: new RuleSet("allow", allow, FOLDERS),
    deny: new RuleSet("deny", deny, FOLDERS),
    disk: { root: FOLDERS.workspace, resolve: place, expand: () => [], kindOf: () => undefined },
  };
  return objectionsTo(permissions, "run_command", { command, repeatable: false }).map(({ type }) => type);
}

const textOf = (units: Iterable<string>, minLength = 0) => fc.string({ unit: fc.constantFrom(...units), minLength });
const padding = fc.constantFrom("", " ", "\t", "\r\n", "\ufeff");
const written = (tool: string, pattern: string) =>
  fc
    .tuple(padding, fc.mixedCase(fc.constant(tool)), padding, padding)
    .map(([outer, name, gap, inner]) => `${outer}${name}${gap}(${inner}${pattern}${inner})${outer}`);

test("a rule gives back its tool and pattern, whatever its case and padding", () => {
  const pattern = textOf("a ()*\\\n$é", 1).filter((text) => text === text.trim());
  const rules = pattern.chain((text) => fc.tuple(fc.constant(text), written("run_command", text)));
  const holds = fc.property(rules, ([pattern, rule]) => {
    expect(parseRule(rule)).toEqual({ tool: "run_command", pattern });
  });
  fc.assert(holds, seeded);
});

test("a wildcard matches what the same regular expression does", () => {
  const holds = fc.property(textOf("ab*"), textOf("ab\n"), (pattern, text) => {
    expect(matchesWildcard(pattern, text)).toBe(new RegExp(`^${pattern.replace(/\*+/g, ".*")}$`, "s").test(text));
  });
  fc.assert(holds, seeded);
});

test("the rule that an approval grants covers its command, and no other", () => {
  const command = textOf("a *\\()\n", 1).filter((text) => text === text.trim());
  const holds = fc.property(command, command, (one, other) => {
    const ruleSet = new RuleSet("allow", [ruleForCommand("run_command", one)], FOLDERS);
    const covered = [one, other, one.replaceAll("*", "a")].filter((text) => ruleSet.forSubject("run_command", text));
    expect(new Set(covered)).toEqual(new Set([one]));
  });
  fc.assert(holds, seeded);
});

test("the rule for a file covers it, and not its neighbour", () => {
  const name = textOf("ab.*?[]{}()!+@|,$^-é ", 1).filter((text) => text === text.trim() && !/^\.+$/.test(text));
  const holds = fc.property(fc.constantFrom("allow", "deny"), name, name, (kind, one, other) => {
    const ruleSet = new RuleSet(kind, [ruleForPath("edit_file", place(one))], FOLDERS);
    const names = [one, other, one.replace(/[*?]/g, "a")];
    expect(new Set(names.filter((each) => ruleSet.forPath(["edit_file"], place(each))))).toEqual(new Set([one]));
  });
  fc.assert(holds, seeded);
});

const quoted = (text: string) => `'${text.replaceAll("'", "'\\''")}'`;
const AROUND = ["ls; X", "ls && X", "ls | X", "ls\r\nX", "X &\nls", "( X\n)", "{ X\n}", "echo $( X\n)", "cat <( X\n)"];
const MORE = ['echo "$( X\n)"', "if ls; then X\nfi", "while ls; do X\ndone", "a=$( X\n)", "cat <<E\n$( X\n)\nE\n:"];
const nesting = fc.oneof(
  fc.constantFrom(...AROUND, ...MORE).map((form) => (inner: string) => form.replace("X", () => inner)),
  fc.constantFrom("bash -c", "sh -ec", "eval").map((shell) => (inner: string) => `${shell} ${quoted(inner)}`),
);
/** A script that runs the program with the argument somewhere inside. */
const hiding = (programs: string[], args: string[]) =>
  fc
    .tuple(
      fc.constantFrom("", "A=1 ", "env A=1 ", "sudo -u me ", "nohup ", "time ", "xargs ", "timeout 5 "),
      fc.constantFrom(...programs),
      fc.constantFrom(" ", "\t", "  ", " \\\n"),
      fc.constantFrom(...args),
    )
    .chain((words) =>
      fc.array(nesting, { maxLength: 3 }).map((all) => all.reduce((text, nest) => nest(text), words.join(""))),
    )
    .filter((text) => text.split("<<E").length <= 2);

const touching = hiding(["touch", "'touch'", 't"ou"ch', "\\touch", "/bin/touch", "$'\\x74ouch'"], ["a", '"a b"']);
const mode = fc.constantFrom("ask", "auto", "all");

test("a denied command is denied wherever it stands, in any mode", () => {
  const holds = fc.property(touching, written("run_command", "touch *"), mode, (command, rule, mode) => {
    expect(judge(command, mode, { deny: [rule], allow: ["run_command"] })).toContain("deny");
  });
  fc.assert(holds, seeded);
});

test("a denied file is denied to a command, however it is spelt", () => {
  const reading = hiding(["cat"], [".env", "./.ENV", "'.e'nv", "a/../.env", "<.env", "--file=.env", "deep/.env"]);
  const holds = fc.property(reading, written("read_file", ".env"), mode, (command, rule, mode) => {
    expect(judge(command, mode, { deny: [rule] })).toContain("deny");
  });
  fc.assert(holds, seeded);
});

test("a command that writes never rides on the rule for another", () => {
  const holds = fc.property(touching, fc.constantFrom("ask", "auto"), (command, mode) => {
    expect(judge(command, mode, { allow: ["run_command(ls*)", "run_command(echo *)"] })).toContain("ask");
  });
  fc.assert(holds, seeded);
});

test("any text can be judged, and a rule on the whole tool denies it", () => {
  const noise = textOf([..."a '\"`$(){}[]<>|&;\\\n#*=~!\0", "<<", "$((", "if ", "case ", "eval ", "cd ", "[[ "]);
  const holds = fc.property(noise, noise, mode, (command, pattern, mode) => {
    expect(judge(command, mode, { deny: [`read_file(${pattern})`, "run_command"] })).toContain("deny");
  });
  fc.assert(holds, seeded);
});
