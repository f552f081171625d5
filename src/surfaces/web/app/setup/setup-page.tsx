import type { ReactNode } from "react";
import { Page } from "../shell/page.tsx";

export const SetupPage = (_: { onDone(): void }): ReactNode => <Page title="Choose a model">{null}</Page>;
