import fc from "fast-check";
import { expect, test } from "vitest";
import { readAgentFile } from "../../../src/engine/settings/agent-files/read.ts";
import { agentFileText } from "../../../src/engine/settings/agent-files/write.ts";
import type { Definition } from "../../../src/protocol/index.ts";

const seeded = { seed: 1, numRuns: 400 };
const TOOLS = ["read_file", "create_file", "edit_file", "search_files", "run_command", "shell_job", "delegate_task"];

const read = (text: string) => readAgentFile("/agents/one.md", text, TOOLS);
const spelt = (...words: string[]) => fc.mixedCase(fc.constantFrom(...words));
const hasShell = ({ tools, without }: Definition) =>
  (tools?.includes("run_command") ?? true) && !without?.includes("run_command");

const other = fc.constantFrom("name: one", "description: Use it: often", "model: opus", "color: red", "# a: b", "");
const layout = fc.record({
  start: fc.constantFrom("", "\ufeff", "\n"),
  lineEnd: fc.constantFrom("\n", "\r\n", "\r", "\r\r\n", " \n"),
  above: fc.array(other, { maxLength: 3 }),
  below: fc.array(other, { maxLength: 2 }),
  indent: fc.constantFrom("", "", " ", "\t"),
  quote: fc.constantFrom("", '"'),
  colon: fc.constantFrom(":", " :"),
  comment: fc.constantFrom("", " # careful", " # note: careful", " # all except (some)"),
});

/** A file that holds the field, among others and as untidily as people write. */
const fileWith = (key: fc.Arbitrary<string>, value: fc.Arbitrary<string>) =>
  fc.tuple(layout, key, value).map(([{ start, lineEnd, above, below, indent, quote, colon, comment }, name, text]) => {
    const field = `${quote}${name}${quote}${colon}${text.replace(/$/m, comment)}`.replace(/^/gm, indent);
    return start + ["---", ...above, field, ...below, "---", "Work."].join("\n").replaceAll("\n", lineEnd);
  });

const listOf = (...items: fc.Arbitrary<string>[]) =>
  fc.tuple(...items).chain((names) => {
    const quoted = names.map((name) => `"${name}"`);
    const dashed = ["\n- ", "\n  - "].map((dash) => dash + names.join(dash));
    return fc.constantFrom(` ${names.join(", ")}`, ` ${names.join(" ")}`, ` [${quoted.join(",")}]`, ...dashed);
  });
const mapOf = (key: fc.Arbitrary<string>, value: fc.Arbitrary<string>) =>
  fc.tuple(key, value).chain(([name, to]) => fc.constantFrom(`\n  ${name}: ${to}`, ` { ${name}: ${to} }`));

const shell = spelt("Bash", "shell", "run_command", "run-command", "run_shell_command", "run_*");
const reader = spelt("Read", "read_file", "Grep");
const allowing = spelt("tools", "tool", "allowed-tools", "allowed_tools", "allowed tools");
const denying = spelt("disallowedTools", "disallowed-tools", "disallowed tools", "denied_tools", "excludeTools");
const permission = spelt("permission", "permissions");
const inBrackets = (name: string) => `[${name}]`;

test.each([
  ["a list that leaves it out", fileWith(allowing, listOf(reader))],
  ["a denial", fileWith(denying, fc.oneof(listOf(shell), listOf(reader, shell), listOf(spelt("all"))))],
  [
    "an exception",
    fileWith(
      allowing,
      listOf(spelt("all except Bash")).filter((text) => !text.includes('"')),
    ),
  ],
  ["a switch", fileWith(fc.oneof(allowing, permission), mapOf(shell, spelt("false", "deny", "no", "off")))],
  ["a list of denials", fileWith(permission, mapOf(spelt("deny"), shell.map(inBrackets)))],
])("%s takes the shell away, however it is written", (_, file) => {
  fc.assert(
    fc.property(file, (text) => !hasShell(read(text))),
    seeded,
  );
});

test("a pattern narrows the shell, however it is written", () => {
  const entry = fc.tuple(shell, fc.constantFrom("(git diff:*)", " (git diff:*)", "( git diff* )"));
  const file = fileWith(
    allowing,
    listOf(
      reader,
      entry.map((parts) => parts.join("")),
    ),
  );
  const holds = fc.property(file, (text) => {
    expect(read(text).restrictions).toEqual([
      { tool: "run_command", pattern: "*", action: "deny" },
      { tool: "run_command", pattern: "git diff*", action: "allow" },
    ]);
  });
  fc.assert(holds, seeded);
});

test("read-only holds, however it is written", () => {
  const file = fc.oneof(
    fileWith(spelt("readonly", "read-only", "read_only", "read only"), spelt(" true", " yes", ' "true"')),
    fileWith(spelt("permissionMode", "permission-mode", "permission mode"), spelt(" plan", " 'plan'")),
  );
  fc.assert(
    fc.property(file, (text) => read(text).readOnly),
    seeded,
  );
});

const MARKS = [..."\n\r\t:#-,|>*&!\"'\\[]{}() \u2028", "\n  ", "---", "\ntools:", "\npermission:", "Bash", "__proto__"];
const noise = fc.array(fc.oneof(fc.constantFrom(...MARKS), fc.string({ maxLength: 3 })), { size: "medium" });

test("any front matter gives an agent with known tools, or a reason", () => {
  const holds = fc.property(noise, (pieces) => {
    let definition: Definition;
    try {
      definition = read(`---\nname: one\n${pieces.join("")}\n---\nWork.`);
    } catch (error) {
      expect(String(error)).toMatch(/^Error: (its? |.* is not a map that can be read)/);
      return;
    }
    expect(TOOLS).toEqual(expect.arrayContaining([...(definition.tools ?? []), ...(definition.without ?? [])]));
  });
  fc.assert(holds, seeded);
});

test("a file that is written reads back the same, whatever its description and prompt say", () => {
  const holds = fc.property(
    noise,
    noise,
    fc.subarray(TOOLS),
    fc.integer({ min: 1 }),
    (about, body, tools, maxSteps) => {
      const description = `${about.join("").replace(/\s+/g, " ").trim()}.`;
      const draft = { name: "one", description, prompt: `Do ${body.join("").replaceAll("\r", "")}.`, tools, maxSteps };
      expect(read(agentFileText(draft))).toMatchObject(draft);
    },
  );
  fc.assert(holds, seeded);
});
