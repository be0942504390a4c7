<?xml version="1.0" encoding="utf-8"?>
<!-- A box of one metre in a walled yard. Infrared sensors look ahead (A1) and to the right (A2). -->
<root>
  <world>
    <walls>
      <wall begin="-1:0" end="101:0" stroke-width="2"/>
      <wall begin="100:0" end="100:100" stroke-width="2"/>
      <wall begin="101:100" end="-1:100" stroke-width="2"/>
      <wall begin="0:100" end="0:0" stroke-width="2"/>
      <wall begin="-76:-75" end="176:-75" stroke-width="2"/>
      <wall begin="175:-75" end="175:175" stroke-width="2"/>
      <wall begin="176:175" end="-76:175" stroke-width="2"/>
      <wall begin="-75:175" end="-75:-75" stroke-width="2"/>
    </walls>
    <regions>
      <region id="start" text="Start" color="green" type="rectangle" x="10" y="-50" width="40" height="40" visible="true"/>
    </regions>
    <robot>
      <startPosition x="30" y="-30" direction="0"/>
    </robot>
  </world>
  <robots>
    <robot id="trikKitRobot">
      <sensors>
        <sensor port="A1" type="trik::robotModel::parts::TrikInfraredSensor" position="17.5:8.75" direction="0"/>
        <sensor port="A2" type="trik::robotModel::parts::TrikInfraredSensor" position="17.5:17.5" direction="90"/>
      </sensors>
      <wheels left="M4" right="M3"/>
    </robot>
  </robots>
  <settings sizeUnit="cm"/>
</root>
