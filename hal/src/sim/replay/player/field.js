// Draws the ground, the robot's path, and the robot with its sensors' rays.

const [groundX, groundY, groundWidth, groundHeight, floorColor] = run.ground;
const ground = picture(run.ground[5]);
const [bodyLength, bodyWidth, wheelRadius, track, axleBehind] = run.body;
const collisions = run.events.rows.filter((row) => row[1] === "collision");
const FOLLOWED_WIDTH = 6 * bodyLength;

// The ground and the whole path.
const extent = {
  left: groundX,
  top: groundY,
  right: groundX + groundWidth,
  bottom: groundY + groundHeight,
};
for (const [, x, y] of run.poses) {
  extent.left = Math.min(extent.left, x - bodyLength);
  extent.right = Math.max(extent.right, x + bodyLength);
  extent.top = Math.min(extent.top, y - bodyLength);
  extent.bottom = Math.max(extent.bottom, y + bodyLength);
}

// A long gap between two poses is a rest, and what movement there is belongs to its start.
function poseAt(time) {
  const index = Math.max(countUntil(run.poses, time) - 1, 0);
  const from = run.poses[index];
  const to = run.poses[index + 1] || from;
  const share = Math.min(
    (time - from[0]) / (Math.min(to[0] - from[0], 2 * run.posePeriod[0]) || 1),
    1,
  );
  const [x, y, heading] = [1, 2, 3].map((i) => from[i] + (to[i] - from[i]) * share);
  return { index, x, y, heading, ranges: (share < 0.5 ? from : to).slice(5) };
}

// In pieces, as a browser's time grows with the crossings within one stroke.
function drawPath(context, pose, pixel) {
  context.lineCap = context.lineJoin = "round";
  for (let i = 0; i <= pose.index;) {
    const ink = run.poses[i][4];
    context.beginPath();
    context.moveTo(run.poses[i][1], run.poses[i][2]);
    for (const limit = i + 200; i <= pose.index && i < limit && run.poses[i][4] === ink;) {
      const [, x, y] = ++i <= pose.index ? run.poses[i] : [0, pose.x, pose.y];
      context.lineTo(x, y);
    }
    context.strokeStyle = ink < 0 ? "#0072dc" : cssColor(ink);
    context.lineWidth = (ink < 0 ? 1.5 : 4) * pixel;
    context.stroke();
  }
}

function drawDot(context, x, y, radius, color) {
  context.beginPath();
  context.arc(x, y, radius, 0, 2 * Math.PI);
  context.fillStyle = color;
  context.fill();
}

function drawRobot(context, pose, pixel) {
  context.translate(pose.x, pose.y);
  context.rotate(radians(pose.heading));
  context.lineWidth = pixel;
  run.beams.forEach(([x, y, heading, width, range], i) => {
    const sees = pose.ranges[i] < range;
    context.beginPath();
    context.moveTo(x, y);
    context.arc(
      x,
      y,
      10 * pose.ranges[i],
      radians(heading - width / 2),
      radians(heading + width / 2),
    );
    context.closePath();
    context.fillStyle = sees ? "#e0306040" : "#8890a018";
    context.strokeStyle = sees ? "#e03060b0" : "#8890a060";
    context.fill();
    context.stroke();
  });
  context.fillStyle = "#ffb830e0";
  context.strokeStyle = "#282828";
  context.fillRect(-bodyLength / 2, -bodyWidth / 2, bodyLength, bodyWidth);
  context.strokeRect(-bodyLength / 2, -bodyWidth / 2, bodyLength, bodyWidth);
  context.fillStyle = "#282828";
  const tyre = bodyWidth - track;
  for (const side of [-track / 2, track / 2]) {
    context.fillRect(-axleBehind - wheelRadius, side - tyre / 2, 2 * wheelRadius, tyre);
  }
  context.beginPath();
  context.moveTo(0.4 * bodyLength, 0);
  context.lineTo(0.05 * bodyLength, 0.2 * bodyWidth);
  context.lineTo(0.05 * bodyLength, -0.2 * bodyWidth);
  context.fill();
  for (const [x, y] of run.sensors) drawDot(context, x, y, 9, "#0072dc");
}

function drawField(time) {
  const [context, width, height] = freshContext(byId("field"));
  const pose = poseAt(time);
  const follows = byId("follow").checked;
  const closest = Math.min(width, height) / FOLLOWED_WIDTH;
  const fitting =
    0.96 * Math.min(width / (extent.right - extent.left), height / (extent.bottom - extent.top));
  const scale = follows ? closest : Math.min(fitting, closest);
  context.fillStyle = cssColor(floorColor);
  context.fillRect(0, 0, width, height);
  context.translate(width / 2, height / 2);
  context.scale(scale, scale);
  if (follows) context.translate(-pose.x, -pose.y);
  else context.translate(-(extent.left + extent.right) / 2, -(extent.top + extent.bottom) / 2);
  context.imageSmoothingQuality = "high";
  if (ground.complete) context.drawImage(ground, groundX, groundY, groundWidth, groundHeight);
  drawPath(context, pose, 1 / scale);
  context.save();
  drawRobot(context, pose, 1 / scale);
  context.restore();
  for (const [when] of collisions.slice(0, countUntil(collisions, time))) {
    const place = poseAt(when);
    drawDot(context, place.x, place.y, 4 / scale, "#dc1e1e");
  }
  const heading = Math.round(pose.heading / 10 - 360 * Math.round(pose.heading / 3600));
  byId("pose").textContent =
    `x ${(pose.x / 10).toFixed(1)} cm, y ${(pose.y / 10).toFixed(1)} cm, heading ${heading}°`;
}
