// Drives as far as scout.js tells it to. Either may be started first.

var SCOUT = 1;

function main() {
  mailbox.connect("127.0.0.1");
  while (!mailbox.isConnected()) script.wait(10);
  mailbox.send(SCOUT, "ready");

  var degrees = Number(mailbox.receive());
  print("carrier: driving ", degrees, " degrees");
  var wheels = [brick.motor(M3), brick.motor(M4)];
  wheels.forEach(function (wheel) { wheel.setPower(100); });
  while (brick.encoder(E3).read() < degrees) script.wait(10);
  brick.stop();

  mailbox.send(SCOUT, "arrived");
}
