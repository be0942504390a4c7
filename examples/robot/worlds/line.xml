<?xml version="1.0" encoding="utf-8"?>
<!-- A closed track, 3 cm wide, with a bar across it at the start. Light sensors A5 (left) and A6
     (right) straddle the line, and the camera looks at it. -->
<root>
  <world>
    <colorFields>
      <line begin="50:0" end="170:0" stroke="black" stroke-style="solid" stroke-width="3"/>
      <cubicBezier begin="170:0" cp1="205:0" cp2="230:20" end="230:55" stroke="black" stroke-style="solid" stroke-width="3"/>
      <cubicBezier begin="230:55" cp1="230:100" cp2="215:135" end="180:135" stroke="black" stroke-style="solid" stroke-width="3"/>
      <cubicBezier begin="180:135" cp1="140:135" cp2="155:70" end="115:70" stroke="black" stroke-style="solid" stroke-width="3"/>
      <cubicBezier begin="115:70" cp1="75:70" cp2="90:135" end="50:135" stroke="black" stroke-style="solid" stroke-width="3"/>
      <cubicBezier begin="50:135" cp1="15:135" cp2="0:105" end="0:65" stroke="black" stroke-style="solid" stroke-width="3"/>
      <cubicBezier begin="0:65" cp1="0:25" cp2="15:0" end="50:0" stroke="black" stroke-style="solid" stroke-width="3"/>
      <line begin="75:-9" end="75:9" stroke="black" stroke-style="solid" stroke-width="3"/>
    </colorFields>
    <regions>
      <region id="start" text="Start" color="green" type="rectangle" x="62" y="-22" width="50" height="44" visible="true"/>
      <region id="halfway" text="Halfway" color="blue" type="rectangle" x="90" y="48" width="50" height="44" visible="true"/>
    </regions>
    <robot>
      <startPosition x="85" y="0" direction="0"/>
    </robot>
  </world>
  <robots>
    <robot id="trikKitRobot">
      <sensors>
        <sensor port="A5" type="trik::robotModel::parts::TrikLightSensor" position="17.5:5.75" direction="0"/>
        <sensor port="A6" type="trik::robotModel::parts::TrikLightSensor" position="17.5:11.75" direction="0"/>
      </sensors>
      <wheels left="M4" right="M3"/>
    </robot>
  </robots>
  <settings sizeUnit="cm"/>
</root>
