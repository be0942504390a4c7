// Draws the timeline of the threads: a lane for each, and an arrow for each message.

// In the order of Timeline::State. The heights tell the states apart without their colours.
const STATES = [
  { name: "running", color: "#2e9e5b", height: 16 },
  { name: "waiting", color: "#8d99b3", height: 4 },
  { name: "waiting for a message", color: "#e08a1e", height: 8 },
  { name: "waiting for a thread", color: "#9a62d6", height: 12 },
  { name: "waiting for input", color: "#d8508c", height: 6 },
  { name: "waiting for signals", color: "#2aa3b8", height: 2 },
  { name: "ended", color: "transparent", height: 0 },
];
const LANE_HEIGHT = 52; // as in page.css
const MARGIN = 8;
const laneY = (lane) => lane * LANE_HEIGHT + 31;
const stateTexts = run.lanes.map(([name]) => {
  const label = element("span", "", element("li", "", byId("states")));
  element("strong", name + " ", label);
  return element("span", "", label);
});

function describeState(span) {
  if (!span) return "not started";
  const [, state, detail] = span;
  if (detail === null) return "mostly " + STATES[state].name;
  return STATES[state].name + (detail ? ": " + detail : "");
}

// The times at the two ends of the timeline.
function shownTimes(time) {
  const length = Math.min(byId("zoom").value * SECOND || duration, duration) || 1;
  const start = Math.max(Math.min(time - length / 2, duration - length), 0);
  return [start, start + length];
}

function drawAxis(context, start, end, xOf, width, height) {
  const least = (80 * (end - start)) / width;
  const decade = 10 ** Math.floor(Math.log10(least));
  const step = decade * [1, 2, 5, 10].find((factor) => decade * factor >= least);
  for (let tick = Math.ceil(start / step); tick * step <= end; tick++) {
    const x = xOf(tick * step);
    context.fillStyle = themeColor("--line");
    context.fillRect(x, 0, 1, height);
    context.fillStyle = themeColor("--faint");
    if (x < width - 50)
      context.fillText(+((tick * step) / SECOND).toFixed(5) + " s", x + 4, height - 5);
  }
}

// A span may be far thinner than a pixel, so each column shows the share that each state has of it.
function drawSpans(context, spans, y, start, end, xOf) {
  const shares = STATES.map(() => new Float32Array(Math.ceil(xOf(end)) + 1));
  for (
    let i = Math.max(countUntil(spans, start) - 1, 0);
    i < spans.length && spans[i][0] <= end;
    i++
  ) {
    const left = xOf(Math.max(spans[i][0], start));
    const right = xOf(Math.min(i + 1 < spans.length ? spans[i + 1][0] : end, end));
    for (let x = Math.floor(left); x < right; x++) {
      shares[spans[i][1]][x] += Math.min(right, x + 1) - Math.max(left, x);
    }
  }
  STATES.forEach(({ color, height }, state) => {
    context.fillStyle = color;
    shares[state].forEach((share, x) => {
      context.globalAlpha = Math.min(Math.sqrt(share), 1);
      if (share > 0) context.fillRect(x, y - height / 2, 1, height);
    });
  });
  context.globalAlpha = 1;
}

// An arrow that would hide the one after it is left out, and so is a text without room.
function drawMessages(context, start, end, xOf) {
  const rows = run.messages.rows.slice(
    countUntil(run.messages.rows, start - 1),
    countUntil(run.messages.rows, end),
  );
  const nextX = new Map(); // of the next arrow to each lane
  context.fillStyle = themeColor("--ink");
  for (const [when, from, to, text] of rows.reverse()) {
    const x = xOf(when);
    const room = (nextX.get(to) ?? xOf(end)) - x;
    if (from < 0 || to < 0 || (nextX.has(to) && room < 7)) continue;
    nextX.set(to, x);
    const [tail, head] = [from === to ? laneY(to) - 14 : laneY(from), laneY(to)];
    context.globalAlpha = 0.35;
    context.fillRect(x - 0.5, tail, 1, head - tail);
    context.globalAlpha = 0.9;
    context.beginPath();
    context.moveTo(x, head);
    for (const side of [-3, 3]) context.lineTo(x + side, head + (head > tail ? -7 : 7));
    context.fill();
    if (room > context.measureText(text).width + 12) context.fillText(text, x + 3, head + 19);
  }
  context.globalAlpha = 1;
}

function drawThreads(time) {
  const [context, width, height] = freshContext(byId("lanes"));
  if (width === 0) return;
  const [start, end] = shownTimes(time);
  const xOf = (when) => MARGIN + ((when - start) / (end - start)) * (width - 2 * MARGIN);
  context.font = "11px system-ui, sans-serif";
  drawAxis(context, start, end, xOf, width, height);
  run.lanes.forEach(([, spans], lane) => {
    drawSpans(context, spans, laneY(lane), start, end, xOf);
    stateTexts[lane].textContent = describeState(rowAt(spans, time));
  });
  drawMessages(context, start, end, xOf);
  context.fillStyle = themeColor("--accent");
  context.fillRect(xOf(time) - 1, 0, 2, height);

  const { rows, gap, omitted } = run.messages;
  const last = rowAt(rows, time);
  byId("message").textContent = !last
    ? ""
    : omitted > 0 && last === rows[gap - 1]
      ? `${omitted} messages here are left out`
      : `Last message, at ${seconds(last[0])}: ${threadName(last[1])} → ${threadName(last[2])}: ${last[3]}`;
}
