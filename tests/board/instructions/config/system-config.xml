<config version="count-1">
  <initScript/>
  <deviceClasses>
    <analogSensor rawValue1="0" rawValue2="1023" normalizedValue1="0" normalizedValue2="100"
                  minValue="0" maxValue="100"/>
  </deviceClasses>
  <devicePorts><analogSensor port="A1" i2cCommandNumber="0x25"/></devicePorts>
  <deviceTypes><lightSensor class="analogSensor"/></deviceTypes>
  <i2c path="/dev/null" deviceId="0x48"/>
</config>
