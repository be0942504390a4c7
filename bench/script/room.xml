<?xml version="1.0" encoding="utf-8"?>
<!-- A room of 2 by 2 metres. The robot faces a wall 60 cm ahead with an infrared sensor on A1. -->
<root>
  <world>
    <walls>
      <wall begin="70:-100" end="70:100" stroke-width="4"/>
      <wall begin="70:100" end="-130:100" stroke-width="4"/>
      <wall begin="-130:100" end="-130:-100" stroke-width="4"/>
      <wall begin="-130:-100" end="70:-100" stroke-width="4"/>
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
