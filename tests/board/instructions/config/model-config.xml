<config><A1><lightSensor/></A1></config>
