// The licences of the packages that the bundle takes code from.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

// unpdf has PDF.js built in, and does not ship its licence.
const EMBEDDED = {
  unpdf:
    "It includes PDF.js, Copyright Mozilla Foundation, under the Apache License 2.0:\nhttps://www.apache.org/licenses/LICENSE-2.0",
};

export function noticesFor(files) {
  const folders = new Set(files.flatMap((file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []));
  return [...folders]
    .sort()
    .map(noticeOf)
    .join(`\n${"-".repeat(80)}\n\n`);
}

function noticeOf(folder) {
  const read = (name) => readFileSync(join(folder, name), "utf8").trim();
  const { name, version, license } = JSON.parse(read("package.json"));
  const texts = readdirSync(folder).filter((file) => /^(licen[sc]e|notice)/i.test(file));
  return `${[`${name} ${version} (${license})`, ...texts.map(read), EMBEDDED[name] ?? []].flat().join("\n\n")}\n`;
}
