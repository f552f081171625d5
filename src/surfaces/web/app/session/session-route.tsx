// A new chat is a session already. Each tab has its own, and keeps it until something happens in it.
import { Unplug } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { messageOf } from "../../../../util/index.ts";
import type { CreatedSession } from "../../api.ts";
import { moveDraft } from "../composer/use-draft.ts";
import { api, failedWith } from "../net/api.ts";
import { Page } from "../shell/page.tsx";
import { navigate } from "../shell/router.tsx";
import { Empty } from "../ui/notices.tsx";
import { useSignal } from "../ui/signal.ts";
import { newChatId, unusedChatId } from "./new-chat.ts";
import { SessionPage } from "./session-page.tsx";

/** With no id it shows a new chat, which gets its own address once anything in it changes. */
export function SessionRoute({ id }: { id?: string }): ReactNode {
  const blankId = useSignal(newChatId);
  const shown = id ?? blankId;

  function onUsed(stays: boolean): void {
    if (stays) navigate(`/sessions/${shown}`, { replace: true });
    newChatId.set("");
  }

  return shown ? <SessionPage key={shown} id={shown} onUsed={shown === blankId ? onUsed : undefined} /> : <Creating />;
}

function Creating(): ReactNode {
  const [problem, setProblem] = useState<string>();
  useEffect(() => {
    if (problem) return;
    api.post<CreatedSession>("/sessions").then(
      ({ id }) => {
        if (unusedChatId.get()) moveDraft(unusedChatId.get(), id);
        newChatId.set(id);
      },
      (error) => (failedWith(error, "no-model") ? navigate("/setup", { replace: true }) : setProblem(messageOf(error))),
    );
  }, [problem]);
  return (
    <Page title="New chat">
      {problem && (
        <Empty icon={Unplug} title="A chat cannot be started">
          <p>{problem}</p>
          <button type="button" className="button" onClick={() => setProblem(undefined)}>
            Try again
          </button>
        </Empty>
      )}
    </Page>
  );
}
