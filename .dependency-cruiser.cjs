// The import rules of docs/architecture.md. A folder is entered through its index.ts, and imports only what is listed here.
const SHARED = ["util", "text", "protocol", "display"];

/** Each row imports only rows above it, so there can be no circle. */
const ENGINE = {
  os: [],
  network: [],
  panes: [],
  policy: [],
  journal: ["os"],
  settings: ["os", "policy"],
  models: ["network"],
  "local-model": ["models", "network", "os"],
  web: ["network"],
  github: ["network"],
  sandbox: ["network", "policy"],
  workspace: ["os", "policy", "journal", "settings", "sandbox"],
  mcp: ["network", "policy", "settings", "workspace"],
  loop: ["policy", "journal", "models"],
  agents: ["os", "policy", "journal", "settings", "models", "local-model", "workspace", "loop"],
  hooks: ["policy", "journal", "settings", "workspace", "loop"],
  changes: ["policy", "journal", "workspace", "loop"],
  fleet: [
    "panes",
    "os",
    "policy",
    "journal",
    "settings",
    "models",
    "workspace",
    "mcp",
    "loop",
    "agents",
    "hooks",
    "changes",
  ],
  map: ["policy", "journal", "workspace", "loop", "agents", "fleet"],
  skills: ["os", "policy", "settings", "fleet", "map"],
  tools: ["policy", "web", "github", "workspace", "mcp", "loop", "agents", "fleet", "map", "skills"],
  remote: ["panes", "policy", "journal", "settings", "loop", "fleet"],
  cluster: ["os", "network", "policy", "settings"],
  starter: ["policy", "settings", "workspace", "loop", "changes", "fleet", "map", "cluster"],
  commands: [
    "panes",
    "policy",
    "journal",
    "settings",
    "models",
    "workspace",
    "loop",
    "agents",
    "changes",
    "fleet",
    "map",
    "skills",
    "tools",
  ],
  session: ["(?!hub|setup|worker)[^/]+"],
  worker: [
    "os",
    "policy",
    "journal",
    "settings",
    "models",
    "workspace",
    "loop",
    "agents",
    "changes",
    "fleet",
    "cluster",
    "session",
  ],
  hub: ["journal", "settings", "workspace", "remote", "commands", "session"],
  setup: [
    "os",
    "network",
    "panes",
    "journal",
    "settings",
    "models",
    "local-model",
    "workspace",
    "agents",
    "tools",
    "cluster",
    "session",
  ],
};

const MAY_IMPORT = {
  util: [],
  text: [],
  markdown: [],
  protocol: ["util", "text"],
  display: ["util", "text", "protocol"],
  ...Object.fromEntries(
    Object.entries(ENGINE).map(([room, rooms]) => [
      `engine/${room}`,
      [...SHARED, ...rooms.map((each) => `engine/${each}`)],
    ]),
  ),
  "surfaces/acp": SHARED,
  "surfaces/headless": SHARED,
  "surfaces/library": SHARED,
  "surfaces/mcp": SHARED,
  "surfaces/telegram": [...SHARED, "markdown"],
  "surfaces/terminal": SHARED,
  "surfaces/web": [...SHARED, "markdown"],
  demo: [...SHARED, "engine"],
  cli: [...SHARED, "engine", "surfaces/[^/]+", "demo"],
};

const APP = "^src/surfaces/web/app/";
const door = (folder) => `^src/${folder}/index\\.ts$`;
const forbid = (name, from, to) => ({ name, severity: "error", from, to });
const onlyDoors = (name, path, own, allowed) =>
  forbid(`${name}-uses-only-its-doors`, { path }, { path: "^src/", pathNot: [...own, ...allowed.map(door)] });

module.exports = {
  forbidden: [
    ...Object.entries(MAY_IMPORT).map(([folder, allowed]) =>
      onlyDoors(folder, `^src/${folder}/`, [`^src/${folder}/`], allowed),
    ),
    onlyDoors("library", "^src/index\\.ts$", [], MAY_IMPORT.cli),
    onlyDoors("engine", door("engine"), [], ["engine/[^/]+"]),
    forbid(
      "every-folder-has-rules",
      { path: "^src/.+/", pathNot: [door("engine"), ...Object.keys(MAY_IMPORT).map((folder) => `^src/${folder}/`)] },
      {},
    ),
    forbid("shared-code-runs-in-a-browser", { path: `^src/(${SHARED.join("|")})/` }, { dependencyTypes: ["core"] }),
    forbid("the-app-runs-in-a-browser", { path: APP }, { dependencyTypes: ["core"] }),
    forbid("the-app-knows-only-the-api", { path: APP }, { path: "^src/surfaces/web/(?!app/|api\\.ts)" }),
    forbid("the-app-is-served-not-imported", { pathNot: APP }, { path: APP }),
    forbid("policy-is-pure", { path: "^src/engine/policy/" }, { dependencyTypes: ["core"], pathNot: "^(node:)?path$" }),
    forbid("no-circles-of-values-or-types", {}, { circular: true }),
  ],
  options: { doNotFollow: "node_modules", tsPreCompilationDeps: true, tsConfig: { fileName: "tsconfig.json" } },
};
