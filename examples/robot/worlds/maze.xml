<?xml version="1.0" encoding="utf-8"?>
<!-- Seven by five cells of 45 cm. The robot starts with its axle in the middle of the first, and
     the floor of the last is dark. Infrared sensors look ahead (A1) and to the right (A2). -->
<root>
  <world>
    <walls>
      <wall begin="-1:0" end="316:0" stroke-width="2"/>
      <wall begin="134:45" end="226:45" stroke-width="2"/>
      <wall begin="44:90" end="136:90" stroke-width="2"/>
      <wall begin="44:135" end="271:135" stroke-width="2"/>
      <wall begin="-1:180" end="46:180" stroke-width="2"/>
      <wall begin="134:180" end="271:180" stroke-width="2"/>
      <wall begin="-1:225" end="316:225" stroke-width="2"/>
      <wall begin="0:-1" end="0:226" stroke-width="2"/>
      <wall begin="45:-1" end="45:46" stroke-width="2"/>
      <wall begin="90:44" end="90:91" stroke-width="2"/>
      <wall begin="90:134" end="90:181" stroke-width="2"/>
      <wall begin="135:44" end="135:91" stroke-width="2"/>
      <wall begin="135:134" end="135:181" stroke-width="2"/>
      <wall begin="180:44" end="180:136" stroke-width="2"/>
      <wall begin="180:179" end="180:226" stroke-width="2"/>
      <wall begin="225:89" end="225:136" stroke-width="2"/>
      <wall begin="270:44" end="270:136" stroke-width="2"/>
      <wall begin="315:-1" end="315:226" stroke-width="2"/>
    </walls>
    <colorFields>
      <rectangle begin="270:180" end="315:225" stroke-style="none" fill="#303030" fill-style="solid"/>
    </colorFields>
    <regions>
      <region id="start" text="Start" color="green" type="rectangle" x="1" y="1" width="43" height="43" visible="true"/>
      <region id="finish" text="Finish" color="orange" type="rectangle" x="271" y="181" width="43" height="43" visible="true"/>
    </regions>
    <robot>
      <startPosition x="27.75" y="22.5" direction="0"/>
    </robot>
  </world>
  <robots>
    <robot id="trikKitRobot">
      <sensors>
        <sensor port="A1" type="trik::robotModel::parts::TrikInfraredSensor" position="17.5:8.75" direction="0"/>
        <sensor port="A2" type="trik::robotModel::parts::TrikInfraredSensor" position="3.5:17.5" direction="90"/>
        <sensor port="A5" type="trik::robotModel::parts::TrikLightSensor" position="17.5:8.75" direction="0"/>
      </sensors>
      <wheels left="M4" right="M3"/>
    </robot>
  </robots>
  <settings sizeUnit="cm"/>
  <constraints>
    <timelimit value="180000"/>
    <event id="reach the finish" settedUpInitially="true">
      <condition><inside objectId="robot1" regionId="finish"/></condition>
      <triggers>
        <setter name="total_score" _1="10"/>
        <success deferred="true"/>
      </triggers>
    </event>
  </constraints>
</root>
