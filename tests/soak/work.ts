// What the soak's agents do, and the files that must come of it. Any edit here would show if it were made twice.
import type { Reply, Scripts } from "../support/servers/index.ts";

type Call = NonNullable<Reply["calls"]>[number];

export const PROMPT = "@@main get it done";
/** In the home folder. Each command adds its name. */
export const COMMAND_LOG = "commands.log";

const IN_PLACE = ["plain1", "plain2", "plain3"];
const IN_WORKTREES = ["tree1", "tree2", "tree3"];
const WRITERS = [...IN_PLACE, ...IN_WORKTREES];
/** A map's items do what the fleet's agents of these names do. */
export const ITEMS = [...WRITERS, "hand"];
export const ITEMS_FILE = "items.txt";
export const OUTPUT = "rows.jsonl";
const LAPS = [1, 2, 3];

const shared = (mark: string) => WRITERS.map((name) => `${name}:${mark}\n${"-\n".repeat(8)}`).join("");
const forWriters = (files: (name: string) => [string, string][]) => Object.fromEntries(WRITERS.flatMap(files));

export const FILES_BEFORE = {
  [ITEMS_FILE]: ITEMS.join("\n"),
  "shared.txt": shared(""),
  ...forWriters((name) => ["list", "old", "junk"].map((file) => [`${name}/${file}.txt`, `${file}\n`])),
  ...forWriters((name) => LAPS.map((lap) => [`${name}/command${lap}.txt`, ""])),
};

/** Less the files of commands, which may have been cut short before their change. */
export const FILES_AFTER = {
  [ITEMS_FILE]: ITEMS.join("\n"),
  "shared.txt": shared(" done"),
  ...forWriters((name) => [
    [`${name}/list.txt`, "list 3 2 1\n"],
    [`${name}/moved.txt`, "old\n"],
    ...LAPS.map((lap): [string, string] => [`${name}/new/${lap}.txt`, `${name} ${lap}\n`]),
  ]),
};

const logged = (name: string) => `echo ${name} >> ~/${COMMAND_LOG}`;
// One that outlives Flotilla stays, so that it is found unless recovery ends it.
const command = (name: string, change = "true"): Call => [
  "run_command",
  { command: `${logged(name)}; ${change}; sleep 0.1; kill -0 $PPID || sleep 600; echo "RAN ${name}"` },
];
const server = (name: string): Call => ["run_command", { command: `${logged(name)}; sleep 600`, background: true }];
const leaver = (name: string): Call => [
  "run_command",
  { command: `${logged(name)}; sleep 600 >/dev/null 2>&1 & echo "RAN ${name}"` },
];
const edit = (path: string, old: string, more: string): Call => [
  "edit_file",
  { path, old_text: old, new_text: `${old} ${more}` },
];
const delegate = (name: string, more = {}): Call => ["delegate_task", { task: `@@${name} go`, name, ...more }];

const writing = (name: string): Call[][] => [
  ...LAPS.map((lap): Call[] => [
    edit(`${name}/list.txt`, "list", String(lap)),
    ["create_file", { path: `${name}/new/${lap}.txt`, content: `${name} ${lap}\n` }],
    command(`${name}-${lap}`, `echo ran >> ${name}/command${lap}.txt`),
  ]),
  [
    ["move_file", { from: `${name}/old.txt`, to: `${name}/moved.txt` }],
    ["delete_file", { path: `${name}/junk.txt` }],
    edit("shared.txt", `${name}:`, "done"),
  ],
];

/** The calls of each sub-agent, step by step. */
export const STEPS: Record<string, Call[][]> = {
  ...Object.fromEntries(WRITERS.map((name) => [name, writing(name)])),
  lead: [[server("lead-server")], [delegate("hand", { background: false })]],
  hand: [[command("hand-1")], [leaver("hand-leaver")], [server("hand-server")]],
};

export const parentOf = (name: string) => (name === "hand" ? "lead" : "main");

const slowly = (reply: Reply): Reply => ({ ...reply, delayMs: 20, gapMs: 5 });
const opening = [
  ...IN_WORKTREES.map((name) => delegate(name, { isolation: "worktree" })),
  ...[...IN_PLACE, "lead"].map((name) => delegate(name)),
];

export const SCRIPTS: Scripts = {
  main: [slowly({ calls: opening }), slowly({ text: "That is noted." })],
  ...Object.fromEntries(
    Object.entries(STEPS).map(([name, steps]) => [
      name,
      [...steps.map((calls) => ({ text: "On to the next step.", calls })), { text: `RESULT-${name}` }].map(slowly),
    ]),
  ),
};
