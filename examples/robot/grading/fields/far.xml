<?xml version="1.0" encoding="utf-8"?>
<!-- The task: drive up to the wall, and stop in the bay before it. -->
<root>
  <world>
    <walls>
      <wall begin="160:-40" end="160:40" stroke-width="4"/>
    </walls>
    <regions>
      <region id="bay" text="Bay" color="green" type="rectangle" x="118" y="-20" width="30" height="40"/>
      <region id="too close" color="red" type="rectangle" x="153" y="-40" width="5" height="80"/>
    </regions>
    <robot>
      <startPosition x="0" y="0" direction="0"/>
    </robot>
  </world>
  <settings sizeUnit="cm"/>
  <constraints>
    <timelimit value="30000"/>
    <constraint id="keep clear" failMessage="Came too close to the wall">
      <not><inside objectId="robot1" regionId="too close" objectPoint="any"/></not>
    </constraint>
    <event id="parked" settedUpInitially="true">
      <conditions glue="and">
        <inside objectId="robot1" regionId="bay" objectPoint="all"/>
        <equals _1="${robot1.isRiding}" _2="false"/>
      </conditions>
      <triggers>
        <setter name="total_score" _1="5"/>
        <success/>
      </triggers>
    </event>
  </constraints>
</root>
