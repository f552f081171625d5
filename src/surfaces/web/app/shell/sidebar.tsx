import { Bot, Cpu, Moon, SquarePen, Sun, SunMoon } from "lucide-react";
import type { ReactNode } from "react";
import icon from "../icon.svg";
import { useSignal } from "../ui/signal.ts";
import { Link } from "./router.tsx";
import { SessionList } from "./session-list.tsx";
import { nextTheme, theme } from "./theme.ts";

const THEME_ICONS = { system: SunMoon, light: Sun, dark: Moon };

export function Sidebar(): ReactNode {
  const current = useSignal(theme);
  const ThemeIcon = THEME_ICONS[current];
  return (
    <nav className="sidebar" aria-label="Flotilla">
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
      <Link to="/" className="place">
        <SquarePen /> New chat
      </Link>
      <Link to="/agents" className="place">
        <Bot /> Saved agents
      </Link>
      <Link to="/setup" className="place">
        <Cpu /> Model
      </Link>
      <SessionList />
    </nav>
  );
}
