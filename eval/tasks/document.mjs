// Long documents. The check is of structure, length and facts: it cannot tell good prose from bad.
import { filesFor, numberFor, pick, SERVICES, strayChange } from "./kit.mjs";

function handbook({ name, sections, words }) {
  const services = pick(SERVICES, sections, name).sort();
  const facts = (each) => ({ port: numberFor(`port ${each}`), alarm: `E${numberFor(`alarm ${each}`)}` });
  const files = filesFor(services, (each) => [`services/${each}.json`, `${JSON.stringify(facts(each))}\n`]);
  const path = `${name}.md`;
  const section = (each) => `## ${each}\n\n${Object.values(facts(each)).join(" ")} ${"word ".repeat(words)}\n`;

  function faultIn(parts, service) {
    const part = parts.find((each) => each.split("\n")[0].toLowerCase().includes(service));
    if (!part) return `no section on ${service}`;
    if (part.match(/\S+/g).length < words) return `the section on ${service} is too short`;
    const missing = Object.values(facts(service)).find((fact) => !new RegExp(`\\b${fact}\\b`).test(part));
    return missing && `the section on ${service} lacks ${missing}`;
  }

  return {
    name,
    prompt:
      `Write ${path}, a guide for operators to the ${sections} services in services/. Give each service a section ` +
      `headed "## <its name>", of at least ${words} words, that states its port and its alarm code. Change nothing else.`,
    files,
    solution: { files: { [path]: services.map(section).join("\n") } },
    check(outcome) {
      if (!outcome.files[path]) return `${path} was not written`;
      const parts = outcome.files[path].split(/^## /m).slice(1);
      return services.map((each) => faultIn(parts, each)).find(Boolean) ?? strayChange(files, outcome.files, [path]);
    },
  };
}

export const document = [
  handbook({ name: "runbook", sections: 6, words: 150 }),
  handbook({ name: "handbook", sections: 20, words: 250 }),
];
