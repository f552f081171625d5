// Independent edits: eight files, none of which needs another to be done first.
import { edit, filesFor, numberFor, pick, SERVICES } from "./kit.mjs";

/** `before` and `after` give a file's text from its service and a number of its own. */
function acrossServices({ name, prompt, file, before, after }) {
  const services = pick(SERVICES, 8, name);
  const version = (text) =>
    filesFor(services, (each) => [`services/${each}/${file}`, `${text(each, numberFor(name + each))}\n`]);
  return edit({ name, prompt, files: version(before), changed: version(after) });
}

export const edits = [
  {
    name: "rename",
    prompt: "In each services/*/store.js, rename the function fetchRow to loadRow, along with its calls.",
    file: "store.js",
    before: (_, n) => `const fetchRow = (id) => db.fetchRows()[id];\nexport const first = () => fetchRow(${n});`,
    after: (_, n) => `const loadRow = (id) => db.fetchRows()[id];\nexport const first = () => loadRow(${n});`,
  },
  {
    name: "units",
    prompt: "In each services/*/config.json, replace timeoutSeconds, in place, with timeoutMs of the same duration.",
    file: "config.json",
    before: (name, n) => JSON.stringify({ name, timeoutSeconds: n, retries: 3 }, null, 2),
    after: (name, n) => JSON.stringify({ name, timeoutMs: n * 1000, retries: 3 }, null, 2),
  },
  {
    name: "arguments",
    prompt: "send(body, to) has become send(to, body). Swap the arguments of its call in each services/*/notify.js.",
    file: "notify.js",
    before: (each, n) => `export const notify = () => send("Job ${n} is done", teams.${each});`,
    after: (each, n) => `export const notify = () => send(teams.${each}, "Job ${n} is done");`,
  },
  {
    name: "versions",
    prompt: "Raise the minor version in each services/*/package.json by one, and set its patch version to 0.",
    file: "package.json",
    before: (name, n) => JSON.stringify({ name, version: `2.${n % 30}.${1 + (n % 7)}` }, null, 2),
    after: (name, n) => JSON.stringify({ name, version: `2.${(n % 30) + 1}.0` }, null, 2),
  },
  {
    name: "todos",
    prompt: "Each services/*/pool.js has a TODO comment. Do what it says, and remove the comment.",
    file: "pool.js",
    before: (_, n) => `// TODO: ${n % 2 ? `set size to ${n}` : "set lazy to true"}\n${pool(4, false)}`,
    after: (_, n) => (n % 2 ? pool(n, false) : pool(4, true)),
  },
  {
    name: "imports",
    prompt:
      "In each services/*/index.js, turn the require into a named import, on one line that ends with a semicolon.",
    file: "index.js",
    before: (each, n) => `const { start } = require("./${each}.js");\n\nstart(${n});`,
    after: (each, n) => `import { start } from "./${each}.js";\n\nstart(${n});`,
  },
].map(acrossServices);

function pool(size, lazy) {
  return `export const size = ${size};\nexport const lazy = ${lazy};`;
}
