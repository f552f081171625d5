// A sample project, and what a scripted model does in it for the screenshots.
export const FILES = {
  "src/fares.js": `export function fareOf(ticket) {
  const base = ticket.zones * 1.4;
  if (ticket.age < 16) return base / 2;
  return base;
}
`,
  "src/routes.js": 'export const ROUTES = ["Harbour", "North Quay", "Lighthouse"];\n',
  "src/timetable.js": "export const nextBoat = (times, now) => times.find((time) => time > now);\n",
};

export const PROMPT =
  "Get the ferry service ready for release: fix the fare rounding, review the timetable and add tests.";
export const SECOND_PROMPT = "Write a short guide to the routes.";

const THINKING_MS = 450;
const step = (...calls) => ({ calls, delayMs: THINKING_MS });
const read = (path) => step(["read_file", { path }]);
const busy = () => new Promise(() => {});
const delegate = (name, agent, description, task) => [
  "delegate_task",
  { agent, description, task: `${task} @@${name}` },
];

const LEAD = [
  {
    text: "These parts do not depend on each other, so each gets an agent.",
    calls: [
      delegate("map", "explore", "Map the project", "List the modules and what each exports."),
      delegate("fares", "developer", "Fix the fare rounding", "Fares show as 4.199999. Round them to whole cents."),
      delegate("review", "general-purpose", "Review the timetable", "Look for bugs in src/timetable.js."),
      delegate("tests", "developer", "Add tests for the routes", "Cover src/routes.js with node:test."),
    ],
  },
  step(["wait_agents", {}]),
];

const WRITER = [
  step([
    "create_file",
    { path: "routes.md", content: "# Routes\n\nBoats call at **Harbour**, North Quay and Lighthouse.\n" },
  ]),
  {
    text: `## The routes

I wrote the guide to \`routes.md\`. In short:

| Stop | First boat | Zones |
|---|---|--:|
| Harbour | 06:10 | 1 |
| Lighthouse | 06:45 | 3 |

- Boats run **every 20 minutes** until midnight.
- Children pay half.

\`\`\`js
// The fare to the lighthouse
const fare = fareOf({ zones: 3, name: "Ada" });
\`\`\``,
  },
];

const ROUNDING = {
  path: "src/fares.js",
  old_text: "ticket.zones * 1.4",
  new_text: "Math.round(ticket.zones * 140) / 100",
};

export const SCRIPTS = {
  main: ({ told, step }) => (told.includes(SECOND_PROMPT) ? WRITER : LEAD)[step],
  map: [
    step(["list_dir", { path: "src" }]),
    read("src/routes.js"),
    { text: "Three modules: fares, routes and timetable." },
  ],
  fares: [read("src/fares.js"), step(["edit_file", ROUNDING]), step(["search_files", { pattern: "fareOf" }]), busy],
  review: [
    read("src/timetable.js"),
    step(delegate("night", "explore", "Check the last boat of the day", "What does nextBoat return after midnight?")),
    step(["wait_agents", {}]),
  ],
  night: [read("src/timetable.js"), step(["search_files", { pattern: "nextBoat" }]), busy],
  tests: [read("src/routes.js"), step(["run_command", { command: "npm test -- routes" }]), busy],
};
