// Has its comparison the wrong way round.
brick.motor(M3).setPower(80);
brick.motor(M4).setPower(80);
while (brick.sensor(A1).read() < 100) script.wait(10);
brick.stop();
