// How long the words that carry a time take to reach the screen.
/** Runs in the page. A word counts as shown when the frame after its change has been painted. */
export function delaysOfStamps(watchedMs) {
  const now = () => performance.timeOrigin + performance.now();
  const delays = [];
  let latest = now();
  new MutationObserver((changes) => {
    const nodes = changes.flatMap(({ type, target, addedNodes }) => (type === "childList" ? [...addedNodes] : target));
    const stamps = nodes.flatMap(({ textContent }) => textContent.match(/(?<=at)\d{13}(?=ms)/g) ?? []).map(Number);
    const fresh = [...new Set(stamps)].filter((stamp) => stamp > latest);
    latest = Math.max(latest, ...fresh);
    requestAnimationFrame(() => setTimeout(() => delays.push(...fresh.map((stamp) => now() - stamp))));
  }).observe(document.body, { subtree: true, childList: true, characterData: true });
  return new Promise((resolve) => setTimeout(resolve, watchedMs, delays));
}
