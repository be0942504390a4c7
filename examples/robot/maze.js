// Finds the dark cell of a maze by the right-hand rule. One thread decides, one drives, and one
// draws the way on the display.
//
//   sinew run maze.js --world worlds/maze.xml --picture maze.png --replay maze.html

var CELL = 921; // the degrees that a wheel of 5.6 cm turns over a cell of 45 cm
var OPEN = 30; // centimetres to a wall, beyond which it is not this cell's
var DARK = 50;

var leftMotor = brick.motor(M4);
var rightMotor = brick.motor(M3);

function setPowers(left, right) {
  leftMotor.setPower(left);
  rightMotor.setPower(right);
}

// How far it is to turn clockwise to face `heading`, from -180 to 180 degrees.
function degreesTo(heading) {
  var difference = heading - brick.gyroscope().read()[6] / 1000;
  return difference - 360 * Math.round(difference / 360);
}

function face(heading) {
  for (var rest = degreesTo(heading); Math.abs(rest) > 0.3; rest = degreesTo(heading)) {
    var power = Math.sign(rest) * Math.min(60, 3 + 3 * Math.abs(rest));
    setPowers(power, -power);
    script.wait(5);
  }
}

function crossCell(heading) {
  var encoder = brick.encoder(E4);
  encoder.reset();
  while (encoder.read() < CELL) {
    var correction = 4 * degreesTo(heading);
    setPowers(90 + correction, 90 - correction);
  }
}

// Carries out each order, and says when it has.
function driver() {
  while (true) {
    var order = Threading.receiveMessage();
    face(order.heading);
    if (order.advance) crossCell(order.heading);
    setPowers(0, 0);
    Threading.sendMessage("main", "done");
  }
}

// Draws a step for each heading that it is sent, until it is sent null.
function mapper() {
  var STEP = 32; // pixels
  var display = brick.display();
  var x = 24, y = 100, moves = 0;
  display.setPainterWidth(4);
  for (var heading; (heading = Threading.receiveMessage()) !== null; ) {
    var angle = (heading * Math.PI) / 180;
    var toX = x + STEP * Math.round(Math.cos(angle));
    var toY = y + STEP * Math.round(Math.sin(angle));
    display.setPainterColor("royalblue");
    display.drawLine(x, y, toX, toY);
    display.setPainterColor("black");
    display.addLabel(++moves + " moves", 16, 30, 30);
    display.redraw();
    x = toX;
    y = toY;
  }
  print("out after ", moves, " moves");
}

function drive(heading, advance) {
  Threading.sendMessage("driver", { heading: heading, advance: advance });
  Threading.receiveMessage();
}

function main() {
  Threading.startThread("driver", driver);
  Threading.startThread("mapper", mapper);
  var heading = 0;
  while (brick.sensor(A5).read() < DARK) {
    if (brick.sensor(A2).read() > OPEN) drive((heading += 90), false);
    while (brick.sensor(A1).read() <= OPEN) drive((heading -= 90), false);
    drive(heading, true);
    Threading.sendMessage("mapper", heading);
  }
  Threading.killThread("driver");
  Threading.sendMessage("mapper", null);
}
