// Drives for as long as it took on one field.
brick.motor(M3).setPower(80);
brick.motor(M4).setPower(80);
script.wait(2500);
brick.stop();
