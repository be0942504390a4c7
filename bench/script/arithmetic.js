// The arithmetic of robot programs, to compare engines by: `time sinew run arithmetic.js --realtime`.
// It is in the oldest JavaScript, so that TRIK's engine runs it too. docs/cpp/installing.md has the
// figures.

function control(steps) {
  var position = 0, speed = 0, integral = 0, last = 0;
  for (var i = 0; i < steps; i++) {
    var error = 100 - position;
    integral += error * 0.01;
    speed += (0.8 * error + 0.1 * integral + 2 * (error - last) - speed) * 0.01;
    position += speed * 0.01;
    last = error;
  }
  return Math.round(position);
}

function darkPixels(frames) {
  var photo = [], dark = 0, i;
  for (i = 0; i < 160 * 120; i++) photo.push(i * 873 & 0xffffff);
  while (frames--) {
    for (i = 0; i < photo.length; i++) {
      var pixel = photo[i];
      if ((pixel >> 16) * 77 + (pixel >> 8 & 255) * 150 + (pixel & 255) * 29 >> 8 < 128) dark++;
    }
  }
  return dark;
}

print(control(1e7) + " " + darkPixels(500));
