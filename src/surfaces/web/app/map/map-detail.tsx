import { Download } from "lucide-react";
import type { ReactNode } from "react";
import { type Agent, mapOf, runOf } from "../../../../protocol/index.ts";
import { oneLine } from "../../../../text/index.ts";
import { Part } from "../fleet/agent-detail.tsx";
import { downloadDocument } from "../net/documents.ts";
import { Warning } from "../session/banners.tsx";
import { useSession } from "../session/context.ts";
import { Excerpt } from "../text/excerpt.tsx";
import { CopyButton } from "../ui/copy-button.tsx";
import { Problem } from "../ui/notices.tsx";
import { useAction } from "../ui/use-action.ts";
import { ItemTable } from "./item-table.tsx";

export function MapDetail({ agent }: { agent: Agent }): ReactNode {
  const { spec, output, concurrency } = mapOf(agent);
  const { model, warning, remote } = runOf(agent);
  const about = [
    model,
    `${concurrency} at a time${remote ? " on workers" : ""}`,
    spec.paths && `writes to ${spec.paths.join(", ")}`,
    spec.isolated && (remote ? "each in a copy of the files" : "each in a worktree"),
  ];
  return (
    <>
      <ItemTable agent={agent} />
      {warning && <Warning text={warning} />}
      <Part title="Task">
        <Excerpt text={spec.task} />
        <p className="muted small">{oneLine(about.filter(Boolean).join(" · "), 400)}</p>
      </Part>
      {spec.check && (
        <Part title="Check">
          <code>{oneLine(spec.check.command)}</code>
        </Part>
      )}
      {output && (
        <Part title="Rows">
          <OutputFile path={output.path} />
        </Part>
      )}
    </>
  );
}

/** The server hands out only the files in a chat's own folder. */
function OutputFile({ path }: { path: string }): ReactNode {
  const { id, state } = useSession();
  const action = useAction();
  const folder = `${state.cwd}/`;
  const name = path.startsWith(folder) ? path.slice(folder.length) : path;
  const isDocument = state.cwd === state.ownFolder && name !== path;
  return (
    <>
      <div className="map-output">
        <code>{oneLine(name, 1000)}</code>
        {isDocument ? (
          <button type="button" className="button quiet" onClick={() => action.run(() => downloadDocument(id, name))}>
            <Download /> Download
          </button>
        ) : (
          <CopyButton text={path} label="Copy the path" />
        )}
      </div>
      <Problem text={action.problem} />
    </>
  );
}
