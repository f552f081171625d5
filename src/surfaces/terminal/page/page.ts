// One agent's conversation as lines. The chat and the viewer both show one.
import { agentOf, callKey, type ImageRef, isSteer, transcriptOf, type View } from "../../../protocol/index.ts";
import { counted, oneLine, shortId, tailOf, withoutMarkup } from "../../../text/index.ts";
import { clip } from "../tty/lines.ts";
import type { Size } from "../tty/renderer.ts";
import { dim, italic } from "../tty/style.ts";
import { type Fence, finishedPart } from "./blocks.ts";
import { drawOpenCall } from "./cards.ts";
import { drawItem, type Item, joins, type RenderContext } from "./items.ts";

/** How far back a page is drawn when it is opened or its width changes. */
const MAX_LINES = 3000;
const MAX_OPEN_CALLS = 4;
const MAX_UNREAD = 3;

export class Page {
  readonly expanded: boolean;
  readonly #view: View;
  readonly #items: Item[];
  #agent: string;
  /** How many of the transcript's entries, and which start of its draft, are among the items. */
  #taken = 0;
  #streamed = "";
  /** The fence that is open at the end of that. */
  #fence?: Fence;
  /** Whether the reasoning before the draft is among them. */
  #hasThought = false;
  #drawn?: { width: number; lines: string[]; count: number; last?: { item: Item; lines: string[] } };

  constructor(view: View, agent: string, { opening = [], expanded = false }: { opening?: Item[]; expanded?: boolean }) {
    this.expanded = expanded;
    this.#view = view;
    this.#agent = agent;
    this.#items = [...opening];
  }

  get agent(): string {
    return this.#agent;
  }

  add(item: Item): void {
    this.#catchUp();
    this.#items.push(item);
  }

  /** Goes on with a successor, whose transcript so far is a copy and the notice of its start. */
  handOver(successor: string): void {
    this.#catchUp();
    this.#agent = successor;
    this.#taken = transcriptOf(this.#view.transcripts, successor).entries.findLastIndex(
      ({ type }) => type === "delegated",
    );
    [this.#streamed, this.#fence] = ["", undefined];
  }

  /** The lines that will not change. It is the same array for as long as the width is. */
  settled(width: number): readonly string[] {
    this.#catchUp();
    const context = this.#renderContext(width);
    if (this.#drawn?.width !== width) this.#drawn = { width, lines: [], count: 0 };
    const drawn = this.#drawn;
    const blocks: { item: Item; lines: string[] }[] = [];
    let room = drawn.count === 0 ? MAX_LINES : Infinity;
    for (const [skipped, item] of [...this.#items.slice(drawn.count).entries()].reverse()) {
      const shown: Item = room > 0 ? item : notShown(skipped + 1, this.#view.state.sessionId);
      blocks.push({ item: shown, lines: drawItem(shown, context) });
      if (shown !== item) break;
      room -= blocks.at(-1)?.lines.length ?? 0;
    }
    for (const block of blocks.reverse().filter(({ lines }) => lines.length > 0)) {
      if (drawn.last && !joins(block.item, drawn.last)) drawn.lines.push("");
      for (const line of block.lines) drawn.lines.push(line);
      drawn.last = block;
    }
    drawn.count = this.#items.length;
    return drawn.lines;
  }

  /** What is under way: the end of a reply, open calls, and messages that wait to be read. */
  live({ width, height }: Size): string[] {
    const { state, transcripts } = this.#view;
    const { draft, thought, calls } = transcriptOf(transcripts, this.#agent);
    const text = tailOf(draft.slice(this.#streamed.length), width * height * 3);
    const agent = agentOf(state, this.#agent);
    // The line above the prompt says whom it waits for.
    const started = (agent.runs.at(-1)?.waiting?.on === "agents" ? [] : calls).filter(
      ({ id, label }) => label !== undefined && !(callKey(agent.id, id) in state.spawns),
    );
    const reply = text ? drawItem(this.#reply(text), this.#renderContext(width)) : [];
    const unread = agent.inbox.filter(isSteer);
    const sections = [
      thought && !draft ? this.#drawThought(thought, width) : [],
      this.#fence ? [] : reply,
      [
        ...started.slice(0, MAX_OPEN_CALLS).flatMap((call) => drawOpenCall(call, width)),
        ...andMore(started.length - MAX_OPEN_CALLS, "more call"),
      ],
      [
        ...unread.slice(0, MAX_UNREAD).map((message) => dim(clip(`› queued: ${describeQueued(message)}`, width))),
        ...andMore(unread.length - MAX_UNREAD, "more message"),
      ],
    ];
    return [...(this.#fence ? reply : []), ...sections.flatMap((lines) => (lines.length > 0 ? ["", ...lines] : []))];
  }

  #drawThought(text: string, width: number): string[] {
    if (this.expanded) return drawItem({ type: "thought", text }, this.#renderContext(width));
    return [dim(italic(clip(`  ${oneLine(withoutMarkup(tailOf(text, width - 4)))}`, width)))];
  }

  #renderContext(width: number): RenderContext {
    return { state: this.#view.state, width, expanded: this.expanded };
  }

  #reply(text: string): Item {
    return this.#streamed ? { type: "continued", text, fence: this.#fence } : { type: "said", text };
  }

  #catchUp(): void {
    const { entries, draft, thought } = transcriptOf(this.#view.transcripts, this.#agent);
    for (const entry of entries.slice(this.#taken)) {
      const isThoughtShown = entry.type === "thought" && this.#hasThought;
      if (entry.type === "thought" || entry.type === "said") this.#hasThought = false;
      if (isThoughtShown) continue;
      const endsDraft = entry.type === "said" && entry.text.startsWith(this.#streamed.trimEnd());
      // The end of a draft may turn out to be a call that was written as text.
      const isShown = entry.type === "said" && this.#streamed.startsWith(entry.text);
      if (!isShown) this.#items.push(endsDraft ? this.#reply(entry.text.slice(this.#streamed.length)) : entry);
      if (endsDraft || isShown) [this.#streamed, this.#fence] = ["", undefined];
    }
    if (!draft.startsWith(this.#streamed)) [this.#streamed, this.#fence] = ["", undefined];
    this.#taken = entries.length;
    // The reasoning becomes an entry only with the whole reply, and belongs above the parts that settle before that.
    if (thought && draft && !this.#hasThought) this.#items.push({ type: "thought", text: thought });
    this.#hasThought = Boolean(thought && draft);
    const { text, fence } = finishedPart(draft.slice(this.#streamed.length), this.#fence);
    if (text) this.#items.push(this.#reply(text));
    this.#streamed += text;
    this.#fence = fence;
  }
}

const notShown = (count: number, session: string): Item => ({
  type: "notice",
  text: `${counted(count, "earlier item")} not shown. flotilla export ${shortId(session)} has everything.`,
});

const describeQueued = ({ text, images = [] }: { text: string; images?: ImageRef[] }): string =>
  [...images.map(({ name }) => `[${oneLine(name, 40)}]`), oneLine(text)].join(" ");

const andMore = (count: number, noun: string): string[] => (count > 0 ? [dim(`  and ${counted(count, noun)}`)] : []);
