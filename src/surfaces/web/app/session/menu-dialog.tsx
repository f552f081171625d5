import { type ReactNode, useState } from "react";
import { optionsMatching } from "../../../../display/index.ts";
import type { Menu } from "../../../../protocol/index.ts";
import { oneLine } from "../../../../text/index.ts";
import { Dialog } from "../ui/dialog.tsx";
import { moveFocus } from "../ui/keyboard.ts";
import { Problem } from "../ui/notices.tsx";
import { useAction } from "../ui/use-action.ts";
import { useSession } from "./context.ts";
import { openMenu } from "./overlays.ts";
import { runSlash } from "./slash.ts";

export function MenuDialog({ menu }: { menu: Menu }): ReactNode {
  const session = useSession();
  const action = useAction();
  const [search, setSearch] = useState("");
  const options = optionsMatching(menu, search.trim());

  const choose = (value: string | undefined) =>
    action.run(async () => {
      if (value) await runSlash(session, `${menu.command} ${value}`, { title: menu.command });
      if (openMenu.get() === menu) openMenu.set(undefined);
    });

  return (
    <Dialog title={menu.title} onClose={() => openMenu.set(undefined)} onKeyDown={moveFocus}>
      {menu.search && (
        <input
          className="input"
          aria-label="Search"
          placeholder="Search"
          data-autofocus
          data-stop
          value={search}
          onChange={(event) => setSearch(event.target.value)}
          onKeyDown={(event) => event.key === "Enter" && options[0] && choose(options[0].value)}
        />
      )}
      <ul className="choices options">
        {options.map(({ value, label, detail }) => (
          <li key={value ?? label}>
            {/* The second half of a double click must not choose from the menu that the first half opened. */}
            <button type="button" data-autofocus data-stop onClick={(event) => event.detail < 2 && choose(value)}>
              <span className="clip">{oneLine(label)}</span>
              <span className="muted small clip">{detail}</span>
            </button>
          </li>
        ))}
      </ul>
      {options.length === 0 && <p className="muted">None matches.</p>}
      <Problem text={action.problem} />
    </Dialog>
  );
}
