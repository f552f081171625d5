import * as z from "zod";
import { refusal } from "../../protocol/index.ts";
import { oneLine } from "../../text/index.ts";
import { defineTool, type Tool } from "../loop/index.ts";
import { commandsOf, expandSkill } from "../skills/index.ts";
import { words } from "./arguments.ts";
import type { ToolServices } from "./services.ts";

export const useSkill = ({ fleet }: ToolServices): Tool =>
  defineTool({
    name: "use_skill",
    description: "Get a skill's text, to follow it.",
    input: z.strictObject({ name: words, arguments: z.string().optional() }),
    plan({ name, arguments: args = "" }, { agent, signal, conclude }) {
      const { skills } = fleet.services.setup;
      const skill = skills.all.find(
        (each) => each.isForModel && each.name === name.trim().toLowerCase().replace(/^\//, ""),
      );
      if (!skill) {
        const found = skills.search(name);
        throw refusal(
          `No skill is called "${oneLine(name, 60)}". ${found ? `These have some of those words:\n${found}` : "Try other words."}`,
        );
      }
      const commands = commandsOf(skill, args);
      const runsCommands = commands.length > 0;
      return {
        label: skill.name,
        commands,
        effects: { skill: skill.name, opaque: runsCommands ? "reads" : undefined, repeatable: !runsCommands },
        async run() {
          const { text, rules } = await expandSkill(fleet.services, skill, { agent, args, signal });
          return conclude({ text }, rules.length > 0 ? [{ type: "rules_granted", rules, forTurn: true }] : []);
        },
      };
    },
  });
