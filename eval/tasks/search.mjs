// Wide searches: the answer is spread over 24 services, among look-alikes that a single pattern also matches.
import { filesFor, numberFor, pick, question, SERVICES } from "./kit.mjs";

const filler = (service) =>
  Array.from({ length: 20 }, (_, n) => `export const rate${n} = (x) => x * ${numberFor(service + n)};\n`).join("");

/** Gives every service one file, with the text between lines that have nothing to do with the question. */
const inEach = (file, text) =>
  filesFor(SERVICES, (each) => [`services/${each}/${file}`, `${filler(each)}\n${text(each)}\n`]);

function callers() {
  const chosen = pick(SERVICES, 10, "callers");
  const [direct, renamed, idle] = [chosen.slice(0, 2), chosen.slice(2, 4), chosen.slice(4)];
  const text = (each) => {
    if (direct.includes(each)) return 'import { md5 } from "hashes";\nexport const sign = (x) => md5(x);';
    if (renamed.includes(each)) return 'import { md5 as digest } from "hashes";\nexport const sign = (x) => digest(x);';
    const comment = idle.includes(each) ? "// This was md5(x) once.\n" : "";
    return `import { sha256 as digest } from "hashes";\n${comment}export const sign = (x) => digest(x);`;
  };
  const prompt = "Which services in services/ really call md5, under any name? Give their names.";
  return question({ name: "callers", prompt, files: inEach("sign.js", text), answer: [...direct, ...renamed] });
}

function unguarded() {
  const answer = pick(SERVICES, 3, "unguarded");
  const text = (each) => {
    const guard = "  requireAdmin(user);\n";
    const [list, remove] = answer.includes(each) ? [guard, ""] : ["", guard];
    return `export function list(user) {\n${list}  return db.all();\n}\n\nexport function remove(user, id) {\n${remove}  db.drop(id);\n}`;
  };
  const prompt = "In which services in services/ does the function remove not call requireAdmin? Give their names.";
  return question({ name: "unguarded", prompt, files: inEach("routes.js", text), answer });
}

function longestTimeout() {
  const seconds = (each) => numberFor(`timeout ${each}`);
  const text = (each) =>
    seconds(each) % 2
      ? `export const timeoutSeconds = ${seconds(each)};`
      : `export const timeoutMs = ${seconds(each) * 1000};`;
  const [answer] = SERVICES.toSorted((a, b) => seconds(b) - seconds(a));
  const prompt = "Which service in services/ has the longest timeout? Mind the units, and give its name.";
  return question({ name: "longest-timeout", prompt, files: inEach("limits.js", text), answer });
}

function importChain() {
  const order = pick(SERVICES, SERVICES.length, "chain");
  const text = (each) => {
    const place = order.indexOf(each);
    if (place % 6 === 5) return `export const port = ${numberFor(each)};`;
    return `export { port } from "../${order[place + 1]}/port.js";`;
  };
  const prompt = `What number is the port that services/${order[0]}/port.js exports?`;
  return question({ name: "import-chain", prompt, files: inEach("port.js", text), answer: numberFor(order[5]) });
}

function deadFlags() {
  const answer = pick(SERVICES, 3, "flags").map((each) => `flag_${numberFor(each)}`);
  const flags = SERVICES.map((each) => `flag_${numberFor(each)}`);
  const text = (each) => {
    const flag = flags[SERVICES.indexOf(each)];
    return `${answer.includes(flag) ? "// " : ""}export const on = isEnabled("${flag}");`;
  };
  const files = { ...inEach("feature.js", text), "flags.txt": `${flags.toSorted().join("\n")}\n` };
  const prompt = "Which flags in flags.txt does no code in services/ use? Comments do not count.";
  return question({ name: "dead-flags", prompt, files, answer });
}

function incidents() {
  const lost = [
    "The last hour of records could not be brought back.",
    "Forty rows were overwritten, and there was no copy of them.",
    "The backup turned out to be empty, so customers had to type their entries in again.",
  ];
  const kept = [
    "Records looked lost, but all were brought back from the replica.",
    "Rows were overwritten, and then restored in full.",
    "Requests were slow, and the data was never at risk.",
  ];
  const answer = pick(SERVICES, lost.length, "incidents");
  const files = filesFor(SERVICES, (each, n) => [
    `incidents/${each}.md`,
    `# ${each}\n\nRelease ${numberFor(each)} failed. ${lost[answer.indexOf(each)] ?? kept[n % kept.length]}\n`,
  ]);
  const prompt = "By the reports in incidents/, which services lost data for good? Give their names.";
  return question({ name: "incidents", prompt, files, answer });
}

export const search = [callers(), unguarded(), longestTimeout(), importChain(), deadFlags(), incidents()];
