// The panel and the dialogs beside or over a session's chat.
import type { Menu } from "../../../../protocol/index.ts";
import { type Signal, signal } from "../ui/signal.ts";
import { stored } from "../ui/storage.ts";
import type { LiveSession } from "./live-session.ts";

export type Panel = "fleet" | "documents" | { agent: string } | null;

export const panelOf = ({ id }: LiveSession): Signal<Panel> => stored<Panel>(`${id}/panel`, null);

/** The one that a slash command asked for. */
export const openMenu: Signal<Menu | undefined> = signal<Menu | undefined>(undefined);

/** The id of the open question to show, in place of the oldest. */
export const pickedQuestion: Signal<string> = signal("");
