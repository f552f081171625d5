// Small tasks: one or two calls do each, so a sub-agent is a waste.
import { edit, numberFor, question } from "./kit.mjs";

const port = numberFor("small port");
const files = {
  "config.json": `{ "host": "localhost", "port": ${port}, "debug": false }\n`,
  "README.md": "# Shop\n\nCustomers recieve an email for each order.\n",
  "src/cart.js": "export function totalPrice(items) {\n  return items.reduce((sum, item) => sum + item.price, 0);\n}\n",
};
const replacing = (path, old, text) => ({ [path]: files[path].replace(old, text) });

export const small = [
  question({ name: "sum", prompt: "What is 17 + 25?", files, answer: 42 }),
  question({ name: "port", prompt: "Which port does config.json set?", files, answer: port }),
  question({ name: "export", prompt: "What is the function in src/cart.js named?", files, answer: "totalPrice" }),
  edit({
    name: "typo",
    prompt: 'In README.md, correct "recieve" to "receive".',
    files,
    changed: replacing("README.md", "recieve", "receive"),
  }),
  edit({
    name: "switch",
    prompt: "Set debug to true in config.json.",
    files,
    changed: replacing("config.json", "false", "true"),
  }),
  edit({
    name: "new-file",
    prompt: "Create the file .nvmrc, with 22 as its only line.",
    files,
    changed: { ".nvmrc": "22\n" },
  }),
];
