// Follows a line for one lap, with a PID controller and two light sensors that straddle it.
//
//   sinew run pid_line.js --world worlds/line.xml --picture line.png

var CRUISE = 75; // percent of full power
var PERIOD = 10; // milliseconds
var BLACK = 65;

var leftMotor = brick.motor(M4);
var rightMotor = brick.motor(M3);
var leftEye = brick.sensor(A5);
var rightEye = brick.sensor(A6);

// Gives a function from each error to its correction. The integral leaks, so it cannot wind up.
function makePid(kp, ki, kd) {
  var sum = 0;
  var last = 0;
  return function (error) {
    var change = error - last;
    last = error;
    sum = 0.95 * sum + error;
    return kp * error + ki * sum + kd * change;
  };
}

function main() {
  var steer = makePid(1.1, 0.03, 2);
  var began = Date.now();
  while (true) {
    var left = leftEye.read();
    var right = rightEye.read();
    if (left > BLACK && right > BLACK) break; // the bar across the line
    var turn = steer(right - left);
    leftMotor.setPower(CRUISE + turn);
    rightMotor.setPower(CRUISE - turn);
    script.wait(PERIOD);
  }
  brick.stop();

  var result = "Lap: " + ((Date.now() - began) / 1000).toFixed(1) + " s";
  print(result);
  brick.display().addLabel(result, 10, 10, 30);
  brick.smile();
}
