// What the sandbox is told to allow, and which commands it may take, whether or not this machine has one.
import { symlinkSync } from "node:fs";
import { join, relative } from "node:path";
import { describe, expect, test } from "vitest";
import {
  type Bounds,
  isBoundToFail,
  objectionsTo,
  type Permissions,
  RuleSet,
  sandboxPolicyOf,
} from "../../../src/engine/policy/index.ts";
import { PathResolver } from "../../../src/engine/workspace/index.ts";
import { scratchFolders } from "../../support/library.ts";

const FILES = ["src/a/x.ts", "src/b/y.ts", "src/b/y.md", "app/[id]/page.ts", ".git/config", ".env", "../outside.txt"];

function setUp({ deny = [], planning = false }: { deny?: string[]; planning?: boolean } = {}) {
  const { cwd, home, env } = scratchFolders(Object.fromEntries(FILES.map((name) => [name, ""])));
  symlinkSync("..", join(cwd, "up"));
  const folders = { workspace: cwd, userHome: env.HOME };
  const permissions: Permissions = {
    mode: "auto",
    planning,
    hasSandbox: true,
    sandboxed: true,
    isConfined: false,
    manualDelegation: false,
    allow: new RuleSet("allow", [], folders),
    deny: new RuleSet("deny", deny, folders),
    approved: [],
    definitions: [],
    home,
    outputFolder: join(home, "output"),
    disk: new PathResolver(cwd, env.HOME),
  };
  const confine = (bounds: Partial<Bounds> = {}, command = "make") =>
    sandboxPolicyOf(permissions, { scopes: [], claimed: [], ...bounds }, command);
  const names = (paths: string[]) => paths.map((path) => relative(cwd, path) || ".").sort();
  function verdictOn(command: string) {
    const types = objectionsTo(permissions, "run_command", { command, repeatable: false }).map(({ type }) => type);
    return types.includes("deny") ? "is denied" : types.length > 0 ? "asks" : "runs";
  }
  return { permissions, confine, names, verdictOn, home, userHome: env.HOME };
}

describe("what may be written", () => {
  test.each<[string[][], string[]]>([
    [[], ["."]],
    [[["src/a", "src/b/y.ts"]], ["src/a", "src/b/y.ts"]],
    [[["src/**"]], ["src"]],
    [[["**"]], ["."]],
    [[["src/b/*.ts"]], ["src/b/y.ts"]],
    [[["app/[id]"]], ["app/[id]"]],
    [[["src"], ["src/a"]], ["src/a"]],
    [[["src/a"], ["src/b"]], []],
    [[["src/new", "src/*.md", ".git", "up", "/tmp"]], ["src/new"]],
  ])("the scopes %j open %j", (scopes, writable) => {
    const { confine, names } = setUp();
    expect(names(confine({ scopes }).writable)).toEqual(writable);
  });

  test.each([
    ["src/a", "make", ["src/a"]],
    ["src/a/**", "make", ["src/a"]],
    ["src/b/y.ts", "make", ["src/b/y.ts"]],
    ["app/[id]", "make", ["app/[id]"]],
    ["src/b/*.ts", "make", ["src/b/y.ts"]],
    ["src/b/*.ts", "touch src/b/z.ts", ["src/b", "src/b/y.ts"]],
    ["src/**/*.ts", "make", ["src"]],
    ["src/new/z.ts", "touch src/other.ts", []],
    ["src/new/z.ts", "cd src && cp a/x.ts new/z.ts", ["src"]],
    ["*.md", "make", []],
  ])("a claim on %s closes, to `%s`, %j", (entry, command, closed) => {
    const { confine, names } = setUp();
    expect(names(confine({ claimed: [entry] }, command).readOnly)).toEqual(closed);
  });

  test("a claim beside an agent's paths closes nothing of its own", () => {
    expect(setUp().confine({ scopes: [["src/a"]], claimed: ["src/new.ts"] }).readOnly).toEqual([]);
  });

  test("Flotilla's home and the usual secrets are hidden", () => {
    const { confine, home, userHome } = setUp();
    expect(confine().hidden).toEqual(expect.arrayContaining([home, join(userHome, ".ssh"), join(userHome, ".aws")]));
  });

  test("a redirection that the sandbox would refuse is not tried there", () => {
    const { confine, permissions } = setUp();
    const confinement = confine({ scopes: [["src/a", "new.txt"]] });
    expect(isBoundToFail(confinement, permissions.disk, "make > new.txt")).toBe(false);
    expect(isBoundToFail(confinement, permissions.disk, "make > other.txt")).toBe(true);
    expect(isBoundToFail(confinement, permissions.disk, "make > src/a/log")).toBe(false);
  });
});

describe("what asks in spite of the sandbox", () => {
  test.each([
    ["npm test 2>&1 | tee log", "runs"],
    ["for f in src/*/*.ts; do node $f > $f.out; done", "runs"],
    ["/bin/sh -c 'make // all' < /dev/null", "runs"],
    ["timeout 5 /bin/sh -c make", "runs"],
    ["node -e 'console.log(4 / 2)'", "runs"],
    ["awk -F/ '{print $1}' src/a/x.ts /dev/null", "runs"],
    ["cp ../outside.txt .", "asks"],
    ["cp up/outside.txt .", "asks"],
    ["python3 -c \"open('../outside.txt')\"", "asks"],
    ["make --file=../outside.txt", "asks"],
    ["cd src && make -C .. && cp ../src/a/x.ts ..", "runs"],
    ["cd .. && make", "asks"],
    ["find / -delete", "asks"],
    ["make > ../log", "asks"],
    ["make > .git/config", "asks"],
  ])("%s %s", (command, verdict) => expect(setUp().verdictOn(command)).toBe(verdict));

  test.each([
    ["read_file(.env)", "node .env", "is denied"],
    ["read_file(.env)", "grep -r key .", "runs"],
    ["run_command(rm *)", "sh -c 'rm x'", "is denied"],
    ["run_command(rm *)", "a=rm; $a x", "asks"],
    ["edit_file(*.lock)", "make > a.lock", "is denied"],
    ["edit_file(*.lock)", "touch a.lock", "asks"],
  ])("under the rule %s, %s %s", (rule, command, verdict) =>
    expect(setUp({ deny: [rule] }).verdictOn(command)).toBe(verdict),
  );

  test("plan mode holds", () => expect(setUp({ planning: true }).verdictOn("make")).toBe("is denied"));
});
