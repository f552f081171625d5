// The import rules of docs/architecture.md. Every folder may also import protocol/.
const MAY_IMPORT = {
  protocol: [],
  markdown: [],
  "engine/os": [],
  "engine/network": [],
  "engine/journal": ["engine/os"],
  "engine/settings": ["engine/os"],
  "engine/socket": [],
  "engine/panes": [],
  "engine/policy": [],
  "engine/sandbox": ["engine/policy"],
  "engine/models": ["engine/network"],
  "engine/local-model": ["engine/models", "engine/network", "engine/os"],
  "engine/workspace": ["engine/os"],
  "engine/agent": ["engine/models", "engine/policy"],
  "engine/web": ["engine/network"],
  "engine/github": ["engine/network"],
  "engine/mcp": ["engine/network", "engine/workspace"],
  "engine/tools": ["engine/mcp", "engine/agent", "engine/workspace", "engine/web", "engine/github"],
  "engine/fleet": ["engine/agent", "engine/policy"],
  "engine/session": ["engine/[^/]+"],
  "surfaces/headless": [],
  "surfaces/library": [],
  "surfaces/mcp": [],
  "surfaces/telegram": ["markdown"],
  "surfaces/terminal": [],
  "surfaces/web": ["markdown"],
  demo: ["engine/session"],
  cli: ["engine/session", "surfaces/[^/]+", "demo"],
};

const APP = "^src/surfaces/web/app/";
const door = (folder) => `^src/${folder}/index\\.ts$`;
const forbid = (name, from, to) => ({ name, severity: "error", from, to });

module.exports = {
  forbidden: [
    ...Object.entries(MAY_IMPORT).map(([folder, allowed]) =>
      forbid(
        `${folder}-uses-only-its-doors`,
        { path: `^src/${folder}/` },
        { path: "^src/", pathNot: [`^src/${folder}/`, ...["protocol", ...allowed].map(door)] },
      ),
    ),
    forbid(
      "library-uses-only-its-doors",
      { path: "^src/index\\.ts$" },
      { path: "^src/", pathNot: ["protocol", ...MAY_IMPORT.cli].map(door) },
    ),
    forbid(
      "every-folder-has-rules",
      { path: "^src/.+/", pathNot: Object.keys(MAY_IMPORT).map((folder) => `^src/${folder}/`) },
      {},
    ),
    forbid("protocol-runs-in-a-browser", { path: "^src/protocol/" }, { dependencyTypes: ["core"] }),
    forbid("the-app-runs-in-a-browser", { path: APP }, { dependencyTypes: ["core"] }),
    forbid("the-app-knows-only-the-api", { path: APP }, { path: "^src/surfaces/web/(?!app/|api\\.ts)" }),
    forbid("the-app-is-served-not-imported", { pathNot: APP }, { path: APP }),
    forbid("policy-is-pure", { path: "^src/engine/policy/" }, { dependencyTypes: ["core"], pathNot: "^(node:)?path$" }),
    forbid("no-cycles", {}, { circular: true, viaOnly: { dependencyTypesNot: ["type-only"] } }),
  ],
  options: { doNotFollow: "node_modules", tsPreCompilationDeps: true, tsConfig: { fileName: "tsconfig.json" } },
};
