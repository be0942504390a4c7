<config>
  <M1><powerMotor/></M1> <M2><powerMotor/></M2> <M3><powerMotor/></M3> <M4><powerMotor/></M4>
  <E1><wheelEncoder/></E1> <E2><wheelEncoder/></E2>
  <A1><infrared/></A1> <A3><touchSensor/></A3> <A5><lightSensor/></A5>
  <S1><servo/></S1> <D1><rangeSensor/></D1>
  <video1><lineSensor/></video1> <video2><camera/></video2>
  <boardAccelPort><accelerometer/></boardAccelPort> <boardGyroPort><gyroscope/></boardGyroPort>
  <gamepad/> <mailbox/>
</config>
