// An event-driven robot: the gamepad steers it, a timer keeps it off the walls, and Esc ends it.
//
//   sinew run remote.js --world worlds/box.xml --input remote.txt --picture remote.png

var NEAR = 15; // centimetres

var speed = 0;
var turn = 0;
var blocked = false;

function drive() {
  var forward = blocked ? Math.min(speed, 0) : speed;
  brick.motor(M4).setPower(forward + turn);
  brick.motor(M3).setPower(forward - turn);
}

function steer(pad, x, y) {
  speed = y;
  turn = x / 2;
  drive();
}

gamepad.pad.connect(steer);
gamepad.padUp.connect(function (pad) {
  steer(pad, 0, 0);
});

script.timer(50).timeout.connect(function () {
  var near = brick.sensor(A1).read() <= NEAR;
  if (near === blocked) return;
  blocked = near;
  print(blocked ? "wall ahead" : "clear");
  if (blocked) brick.led().red();
  else brick.led().green();
  drive();
});

brick.keys().buttonPressed.connect(function (code, pressed) {
  if (code === KeysEnum.Esc && pressed) script.quit();
});

script.run();
