// The recorded run, and what the player's parts share. The build joins these scripts into one.
//
// replay.cpp and the two recorders write the run's lists, whose rows begin with a time. Lengths are
// in millimetres, and angles in tenths of a degree. What the run says is shown only through
// textContent and fillText, so it can never become markup.
"use strict";

const SECOND = 10000;
const byId = (id) => document.getElementById(id);
const run = JSON.parse(byId("run").textContent);
const duration = run.poses[run.poses.length - 1][0];

const radians = (tenths) => (tenths * Math.PI) / 1800;
const cssColor = (rgb) => "#" + rgb.toString(16).padStart(6, "0");
const seconds = (time) => (time / SECOND).toFixed(2) + " s";
const themeColor = (name) => getComputedStyle(document.body).getPropertyValue(name);

// How many of the rows have a time no later than `time`.
function countUntil(rows, time) {
  let low = 0;
  for (let high = rows.length; low < high;) {
    const middle = (low + high) >> 1;
    if (rows[middle][0] <= time) low = middle + 1;
    else high = middle;
  }
  return low;
}
const rowAt = (rows, time) => rows[countUntil(rows, time) - 1];

function element(tag, text, parent) {
  const made = parent.appendChild(document.createElement(tag));
  made.textContent = text;
  return made;
}

function picture(base64) {
  const image = new Image();
  image.onload = () => draw();
  image.src = "data:image/png;base64," + base64;
  return image;
}

// Clears a canvas, and gives a context for it that counts CSS pixels.
function freshContext(canvas) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  return [context, width, height];
}
