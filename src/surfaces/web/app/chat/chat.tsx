import "./chat.css";
import "./dock.css";
import { ArrowDown } from "lucide-react";
import { memo, type NamedExoticComponent, type ReactNode } from "react";
import { isAboutTrust } from "../../../../display/index.ts";
import { Composer } from "../composer/composer.tsx";
import { Questions } from "../composer/questions.tsx";
import { StalledBanner, Warning } from "../session/banners.tsx";
import { useSession } from "../session/context.ts";
import { TrustBanner } from "../session/trust.tsx";
import { Conversation } from "./conversation.tsx";
import { Progress } from "./progress.tsx";
import { useFollowing } from "./use-following.ts";

export const Chat: NamedExoticComponent = memo(() => {
  const { ref, isFollowing, follow } = useFollowing();
  return (
    <div className="chat">
      <div ref={ref} className="scroller" tabIndex={0}>
        <section className="column conversation" aria-label="Conversation">
          <MainConversation />
        </section>
      </div>
      <div className="column dock">
        {!isFollowing && (
          <button type="button" className="button icon to-end" aria-label="Go to the latest" onClick={follow}>
            <ArrowDown />
          </button>
        )}
        <StalledBanner />
        <Questions />
        <Progress />
        <Composer onSend={follow} />
      </div>
    </div>
  );
});

function MainConversation(): ReactNode {
  const { state, view } = useSession("fleet");
  return (
    <>
      <TrustBanner />
      {view.warnings.map((text) => isAboutTrust(text) || <Warning key={text} text={text} />)}
      <Conversation key={state.mainId} agent={state.mainId} />
    </>
  );
}
