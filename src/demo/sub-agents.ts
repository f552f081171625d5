// The five sub-agents: what each is asked, the steps that it takes, and what it reports.
import { edit, list, type Reply, read, runTests, search, testsPassed, wasEdited } from "./calls.ts";

interface SubAgentScript {
  delegation: { agent: string; description: string; task: string; paths?: string[] };
  /** How long it seems to think before each step. */
  thinkMs: number;
  steps: Reply[];
  report: string;
  /** Whether the last step's result bears the report out. The user may have stopped it from working. */
  succeeded?(input: string): boolean;
}

export const SUB_AGENTS: readonly SubAgentScript[] = [
  {
    delegation: {
      agent: "developer",
      description: "Fix the fare test",
      task: "A fare test fails. Find the cause, fix it, and run the tests.",
      paths: ["src/fares.js"],
    },
    thinkMs: 2800,
    steps: [
      { calls: [runTests] },
      { text: "A child of 12 is charged the full fare.", calls: [read("src/fares.js")] },
      { calls: [search("fareFor")] },
      { text: "The comparison leaves out 12 itself.", calls: [edit("src/fares.js", "age < 12", "age <= 12")] },
      { calls: [runTests] },
    ],
    report: "Fixed an off-by-one: a child of 12 now pays half.",
    succeeded: testsPassed,
  },
  {
    delegation: {
      agent: "explore",
      description: "Find the version",
      task: "Find every place where the version number is written out.",
    },
    thinkMs: 2800,
    steps: [
      { calls: [search("VERSION")] },
      { calls: [read("package.json")] },
      { calls: [read("src/ticket.js")] },
      { calls: [search("1\\.0\\.0")] },
    ],
    report: "The code has it once, in src/ticket.js:4.",
  },
  {
    delegation: {
      agent: "architect",
      description: "Plan return tickets",
      task: "Plan how return tickets would fit into this code. Change nothing.",
    },
    thinkMs: 3100,
    steps: [
      { calls: [list("src")] },
      { calls: [read("src/ticket.js")] },
      { calls: [read("src/timetable.js")] },
      { calls: [read("src/fares.js")] },
    ],
    report: "Give a ticket a list of legs, and price each with fareFor.",
  },
  {
    delegation: {
      agent: "general-purpose",
      description: "Write the changelog",
      task: "Add what is new in 1.1 to the changelog.",
      paths: ["CHANGELOG.md"],
    },
    thinkMs: 3300,
    steps: [
      { calls: [search("New in 1.1")] },
      { calls: [read("src/timetable.js")] },
      { calls: [read("CHANGELOG.md")] },
      { calls: [edit("CHANGELOG.md", "## 1.0.0", "## 1.1.0\n\n- A night sailing at 23:15.\n\n## 1.0.0")] },
    ],
    report: "The changelog now has 1.1.0, with the night sailing.",
    succeeded: wasEdited,
  },
  {
    delegation: {
      agent: "llm-whisperer",
      description: "Tighten the help bot",
      task: "The help bot makes up departure times. Fix its prompt.",
      paths: ["prompts"],
    },
    thinkMs: 3400,
    steps: [
      { calls: [list("prompts")] },
      { calls: [read("prompts/help-bot.md")] },
      {
        calls: [
          edit(
            "prompts/help-bot.md",
            "Always give a departure time.",
            "Give only times from the timetable. If none fits, say so.",
          ),
        ],
      },
    ],
    report: "The bot now gives only times from the timetable.",
    succeeded: wasEdited,
  },
];

export function subAgentReply({ steps, report, succeeded }: SubAgentScript, step: number, input: string): Reply {
  if (step > steps.length) return { text: "My part of the script is over." };
  const failed = "My last step did not work, and a script cannot try another way.";
  return steps[step] ?? { text: (succeeded?.(input) ?? true) ? report : failed };
}
