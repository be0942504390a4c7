// Draws the display, and lists the output and what the rules have done.

const LIGHTS = [
  ["off", "#bebebe"],
  ["red", "#dc1e1e"],
  ["green", "#1eaa3c"],
  ["orange", "#ff8c00"],
];
const screens = run.screens.map(([time, png]) => [time, picture(png)]);

function drawDisplay(time) {
  const context = byId("display").getContext("2d");
  context.setTransform(2, 0, 0, 2, 0, 0);
  const screen = rowAt(screens, time)[1];
  if (screen.complete) context.drawImage(screen, 0, 0);
  const labels = (rowAt(run.labels, time) || []).slice(1);
  for (const [x, y, size, color, text] of labels) {
    context.font = size + "px 'DejaVu Sans', Verdana, sans-serif";
    context.fillStyle = cssColor(color);
    text.split("\n").forEach((line, i) => context.fillText(line, x, y + size * (0.93 + 1.16 * i)));
  }
  const words = labels.map((label) => label[4]).join(", ");
  byId("display").setAttribute("aria-label", "The display" + (words ? ": " + words : ""));
  const [name, color] = LIGHTS[(rowAt(run.lights, time) || [0, 2])[1]];
  byId("led").style.background = color;
  byId("led").title = "The LED is " + name;
}

const threadName = (lane) => (lane < 0 ? "another thread" : run.lanes[lane][0]);
const ruleName = (rule, line) => `rule “${rule}”, line ${line}`;

function describeEvent([time, kind, text, rule, line]) {
  const words = {
    fired: `Fired: ${ruleName(rule, line)}`,
    error: `Fault in ${ruleName(rule, line)}: ${text}`,
    collision: "Ran into a wall",
    sound: `Sound: ${text}`,
    warning: `Warning: ${text}`,
  };
  return [time, kind, words[kind] || text];
}

function logEntries({ rows, gap, omitted }, describe) {
  const entries = rows.map(describe);
  if (omitted > 0 && gap > 0)
    entries.splice(gap, 0, [rows[gap - 1][0], "gap", `… ${omitted} left out`]);
  return entries;
}

const log = [
  ...logEntries(run.output, ([time, , text]) => [time, "print", text.replace(/\n$/, "")]),
  ...logEntries(run.events, describeEvent),
].sort((a, b) => a[0] - b[0]);
const MOST_LOG_LINES = 300; // those before them are a scrub away
let loggedCount = -1;

function drawLog(time) {
  const count = countUntil(log, time);
  if (count === loggedCount) return;
  loggedCount = count;
  const list = byId("log");
  list.replaceChildren();
  if (count === 0) element("li", "Nothing so far", list).className = "gap";
  for (const [when, kind, text] of log.slice(Math.max(count - MOST_LOG_LINES, 0), count)) {
    const item = element("li", "", list);
    item.className = kind;
    element("time", (when / SECOND).toFixed(2), item);
    element("span", text, item);
  }
  list.scrollTop = list.scrollHeight;
}
