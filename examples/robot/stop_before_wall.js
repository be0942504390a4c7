// Three threads stop the robot before a wall.
//
//   sinew run stop_before_wall.js --world wall.xml

var left = brick.motor(M4);
var right = brick.motor(M3);
var eye = brick.sensor(A1);

// Drives at whatever power it was last told, until it is killed.
function drive() {
  while (true) {
    var power = Threading.receiveMessage();
    print("driver: power ", power);
    left.setPower(power);
    right.setPower(power);
  }
}

function waitUntilWithin(centimetres) {
  while (eye.read() > centimetres) script.wait(10);
}

// Slows the driver down near the wall, and ends when it is time to stop.
function watch() {
  waitUntilWithin(40);
  print("watcher: wall at 40 cm");
  Threading.sendMessage("driver", 30);
  waitUntilWithin(15);
  print("watcher: wall at 15 cm");
}

function main() {
  var began = Date.now();
  Threading.startThread("driver", drive);
  Threading.startThread("watcher", watch);
  Threading.sendMessage("driver", 100);

  Threading.joinThread("watcher");
  Threading.killThread("driver");
  brick.stop();

  var seconds = (Date.now() - began) / 1000;
  print("main: stopped ", eye.read(), " cm before the wall, after ", seconds.toFixed(1), " s");
}
