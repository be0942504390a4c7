// Two robots cooperate. This one can see the wall, and tells a blind one how far it is safe to go.
//
//   sinew run scout.js --hull 1 --allow-network --world ../robot/wall.xml &
//   sinew run carrier.js --hull 2 --allow-network --listen 127.0.0.2

var CARRIER = 2;

function drive(power) {
  brick.motor(M3).setPower(power);
  brick.motor(M4).setPower(power);
}

function main() {
  print("scout: the carrier says ", mailbox.receive());

  drive(100);
  while (brick.sensor(A1).read() > 70) script.wait(10);
  drive(0);

  var degrees = brick.encoder(E3).read();
  print("scout: the way is clear for ", degrees, " degrees");
  mailbox.send(CARRIER, degrees);
  print("scout: the carrier says ", mailbox.receive());
}
