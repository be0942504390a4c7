// Drives until the wall is near.
brick.motor(M3).setPower(80);
brick.motor(M4).setPower(80);
while (brick.sensor(A1).read() > 16) script.wait(10);
brick.stop();
