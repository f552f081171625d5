import type { Menu, MenuOption } from "../commands.ts";

/** An exact match comes first. Where the menu allows it, what was typed is offered last. */
export function optionsMatching({ options, search }: Pick<Menu, "options" | "search">, typed: string): MenuOption[] {
  const words = typed.toLowerCase().split(/\s+/);
  const isExact = ({ value }: MenuOption) => value === typed;
  const found = options.filter(({ label, detail }) =>
    words.every((word) => `${label} ${detail ?? ""}`.toLowerCase().includes(word)),
  );
  const own =
    search === "free" && typed && !found.some(isExact) ? [{ value: typed, label: typed, detail: "as typed" }] : [];
  return [...found.filter(isExact), ...found.filter((option) => !isExact(option)), ...own];
}
