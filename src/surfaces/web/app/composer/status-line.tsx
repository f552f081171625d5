import type { ReactNode } from "react";
import { boundModel, tokensOf } from "../../../../protocol/index.ts";
import { formatCompact, formatUsd, oneLine } from "../../../../text/index.ts";
import { useSession } from "../session/context.ts";
import { runSlash } from "../session/slash.ts";
import type { Action } from "../ui/use-action.ts";

export function StatusLine({ action }: { action: Action }): ReactNode {
  const session = useSession("fleet");
  const { state } = session;
  const { overview } = session.view;
  const { tokens = null, usd = null } = overview?.budget ?? {};
  const model = overview?.model ?? boundModel(state) ?? "Model";
  const used = tokensOf(state.usage);
  const figures = [
    overview?.contextUsed && `${Math.ceil(overview.contextUsed * 100)}% context`,
    (used > 0 || tokens !== null) &&
      `${formatCompact(used)}${tokens === null ? "" : `/${formatCompact(tokens)}`} tokens`,
    (state.spentUsd > 0 || usd !== null) && formatUsd(state.spentUsd) + (usd === null ? "" : `/${formatUsd(usd)}`),
  ].filter(Boolean);
  const runner = (command: string) => () => action.run(() => runSlash(session, command));
  return (
    <div className="status-line">
      <button type="button" className="clip" title="Switch the model" onClick={runner("/model")}>
        {oneLine(model)}
      </button>
      {figures.length > 0 && (
        <button type="button" title="Show the cost of each agent" onClick={runner("/cost")}>
          {figures.join(" · ")}
        </button>
      )}
    </div>
  );
}
