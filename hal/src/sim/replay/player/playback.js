// Keeps the time that is shown, handles the controls and the keys, and starts the page.

// It opens at the end, with the whole path, unless the address ends in such as #t=12.5.
let now = duration;
let playedAt = null; // when the last frame was shown, while it plays

function draw() {
  for (const part of [drawField, drawDisplay, drawLog, drawThreads]) part(now);
  byId("scrubber").value = now;
  byId("scrubber").setAttribute("aria-valuetext", seconds(now));
  byId("clock").textContent = `${(now / SECOND).toFixed(2)} / ${seconds(duration)}`;
  byId("play").textContent = playedAt === null ? "Play" : "Pause";
}

function seek(time) {
  now = Math.max(Math.min(time, duration), 0);
  if (now === duration) playedAt = null;
  draw();
}

let frameRequest = 0;
function playFrame() {
  if (playedAt === null) return;
  const before = playedAt;
  playedAt = performance.now();
  seek(now + ((playedAt - before) / 1000) * SECOND * byId("speed").value);
  frameRequest = requestAnimationFrame(playFrame);
}

function togglePlay() {
  cancelAnimationFrame(frameRequest);
  playedAt = playedAt === null ? performance.now() : null;
  if (playedAt !== null && now === duration) now = 0;
  playedAt === null ? draw() : playFrame();
}

function changeSpeed(by) {
  const speed = byId("speed");
  speed.selectedIndex = Math.max(Math.min(speed.selectedIndex + by, speed.length - 1), 0);
}

const eventTimes = [...log, ...run.messages.rows].sort((a, b) => a[0] - b[0]);
const KEYS = {
  " ": togglePlay,
  ArrowLeft: (step) => seek(now - step),
  ArrowRight: (step) => seek(now + step),
  Home: () => seek(0),
  End: () => seek(duration),
  "[": () => seek((rowAt(eventTimes, now - 1) || [0])[0]),
  "]": () => seek((eventTimes[countUntil(eventTimes, now)] || [duration])[0]),
  "-": () => changeSpeed(-1),
  "+": () => changeSpeed(1),
  "=": () => changeSpeed(1),
};

// A list, a button and a checkbox keep the keys that they have a use for.
document.addEventListener("keydown", (event) => {
  const isTaken = event.target.matches(event.key === " " ? "select, button, #follow" : "select");
  if (!KEYS[event.key] || isTaken || event.ctrlKey || event.altKey || event.metaKey) return;
  event.preventDefault();
  KEYS[event.key](event.shiftKey ? SECOND / 100 : SECOND);
});
byId("play").onclick = togglePlay;
byId("scrubber").oninput = (event) => seek(+event.target.value);
byId("timeline").onclick = (event) => {
  const [start, end] = shownTimes(now);
  const box = byId("lanes").getBoundingClientRect();
  seek(start + ((event.clientX - box.left - MARGIN) / (box.width - 2 * MARGIN)) * (end - start));
};
byId("follow").onchange = byId("zoom").onchange = window.onresize = draw;
matchMedia("(prefers-color-scheme: dark)").onchange = draw;

document.title = byId("title").textContent = run.title;
byId("error").textContent = run.error;
byId("error").hidden = !run.error;
if (run.verdict) {
  const [time, kind, reason, rule, line, points] = run.verdict;
  const score = points ? `, with ${points} point${points === 1 ? "" : "s"}` : "";
  byId("verdict").hidden = false;
  byId("verdict").className = kind;
  byId("outcome").textContent =
    `${kind === "success" ? "Passed" : "Failed"} at ${seconds(time)}${score}.`;
  byId("reason").textContent = reason;
  byId("rule").textContent = rule ? `(${ruleName(rule, line)})` : "";
}
byId("threads").hidden = run.lanes.length === 0;
for (const [index, { name, color, height }] of STATES.entries()) {
  if (height === 0 || !run.lanes.some(([, spans]) => spans.some((span) => span[1] === index)))
    continue;
  const swatch = element("i", "", element("li", "", byId("legend")));
  Object.assign(swatch.style, { background: color, height: height + "px" });
  swatch.after(name);
}
if (run.messages.rows.length > 0) element("li", "↓ a message", byId("legend"));
if (run.hasMoreThreads)
  element("li", `Only the first ${run.lanes.length} threads are shown.`, byId("legend"));
// On a very large field the robot would be a speck.
byId("follow").checked =
  Math.max(extent.right - extent.left, extent.bottom - extent.top) > 25 * FOLLOWED_WIDTH;
byId("scrubber").max = duration;
const asked = /^#t=(\d+(\.\d*)?)$/.exec(location.hash);
seek(asked ? asked[1] * SECOND : duration);
