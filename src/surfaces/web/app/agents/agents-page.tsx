import type { ReactNode } from "react";
import { Page } from "../shell/page.tsx";

export const AgentsPage = (): ReactNode => <Page title="Saved agents">{null}</Page>;
