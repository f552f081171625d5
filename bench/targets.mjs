// What Flotilla is held to.
export const check = (label, value, limit, digits) => ({ label, value, limit, digits, met: value <= limit });
export const show = (label, value, digits) => ({ label, value, digits, met: true });

export function checkTargets(flotilla, rival) {
  const ratio = (label, figure, limit) => check(`${label} / ${rival.name}`, flotilla[figure] / rival[figure], limit, 2);
  return [
    ratio("Wall time", "wallSeconds", 0.7),
    ratio("Peak memory", "peakMiB", 0.85),
    ratio("Start to first request", "firstRequestMs", 0.4),
    check("Main agent's first request, bytes", flotilla.mainRequestBytes, 14_000, 0),
    check("Sub-agent's first request, bytes", flotilla.subAgentRequestBytes, 7_000, 0),
  ];
}
