// The browser app. It runs the protocol's folds on a session's events, and reaches the engine only over the web API.
import "./styles/tokens.css";
import "./styles/base.css";
import "./styles/controls.css";
import { createRoot } from "react-dom/client";
import { takeTokenFromAddress } from "./net/token.ts";
import { App } from "./shell/app.tsx";
import { applyTheme } from "./shell/theme.ts";

takeTokenFromAddress();
applyTheme();
const root = document.getElementById("app");
if (root) createRoot(root).render(<App />);
