import { Bot, Cpu, Moon, SquarePen, Sun, SunMoon } from "lucide-react";
import { type ReactNode, useEffect, useRef } from "react";
import icon from "../icon.svg";
import { useSignal } from "../ui/signal.ts";
import { Link, sidebarOpen } from "./router.tsx";
import { SessionList } from "./session-list.tsx";
import { nextTheme, theme } from "./theme.ts";

const THEME_ICONS = { system: SunMoon, light: Sun, dark: Moon };

export function Sidebar(): ReactNode {
  const current = useSignal(theme);
  const ThemeIcon = THEME_ICONS[current];
  const nav = useRef<HTMLElement>(null);
  const isOpen = useSignal(sidebarOpen);
  useEffect(() => {
    if (isOpen) nav.current?.querySelector<HTMLElement>(".nav-link")?.focus();
  }, [isOpen]);
  return (
    <nav
      ref={nav}
      className="sidebar"
      aria-label="Flotilla"
      onKeyDown={({ key }) => key === "Escape" && !nav.current?.querySelector("dialog") && sidebarOpen.set(false)}
    >
      <a href="#page" className="button skip">
        Skip to the page
      </a>
      <div className="brand">
        <img src={icon} alt="" width={22} height={22} />
        Flotilla
        <button
          type="button"
          className="button quiet icon"
          aria-label={`Theme: ${current}`}
          title={`Theme: ${current}`}
          onClick={nextTheme}
        >
          <ThemeIcon />
        </button>
      </div>
      <Link to="/" className="nav-link">
        <SquarePen /> New chat
      </Link>
      <Link to="/agents" className="nav-link">
        <Bot /> Saved agents
      </Link>
      <Link to="/setup" className="nav-link">
        <Cpu /> Model
      </Link>
      <SessionList />
    </nav>
  );
}
