import type { ReactNode } from "react";
import type { Changes } from "../../../../protocol/index.ts";
import { isDiff, oneLine, plainText } from "../../../../text/index.ts";
import { Diff, DiffStat } from "./diff.tsx";

export function ChangeList({ diffs, remark }: Changes): ReactNode {
  return (
    <div className="change-list">
      {diffs.map(({ path, diff }, index) =>
        isDiff(diff) ? (
          <div key={index}>
            <div className="row small">
              <b className="clip">{oneLine(path)}</b>
              <DiffStat diffs={[diff]} />
            </div>
            <Diff diff={diff} most={40} />
          </div>
        ) : (
          <p key={index} className="small">
            {plainText(diff)}
          </p>
        ),
      )}
      {remark && <p className="muted small">{plainText(remark)}</p>}
    </div>
  );
}
