<?xml version="1.0" encoding="utf-8"?>
<!-- A wall whose face is a metre ahead of the robot's front, and an infrared sensor on A1. -->
<root>
  <world>
    <walls>
      <wall begin="110.75:-50" end="110.75:50" stroke-width="4"/>
    </walls>
    <robot>
      <startPosition x="0" y="0" direction="0"/>
    </robot>
  </world>
  <robots>
    <robot id="trikKitRobot">
      <sensors>
        <sensor port="A1" type="TrikInfraredSensor" position="17.5:8.75" direction="0"/>
      </sensors>
      <wheels left="M4" right="M3"/>
    </robot>
  </robots>
  <settings sizeUnit="cm"/>
</root>
