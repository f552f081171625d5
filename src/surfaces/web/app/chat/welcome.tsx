import type { ReactNode } from "react";
import { isConfined } from "../../../../protocol/index.ts";
import icon from "../icon.svg";
import { useSession } from "../session/context.ts";

export function Welcome(): ReactNode {
  const { state } = useSession("fleet");
  return (
    <div className="empty welcome">
      <img src={icon} alt="" width={40} height={40} />
      <h2>What should the fleet work on?</h2>
      {isConfined(state) ? (
        <p>This chat can research and write documents in a folder of its own. Attach a computer to work on code.</p>
      ) : (
        <p>
          This chat works in <code>{state.cwd}</code>, with the shell.
        </p>
      )}
    </div>
  );
}
