<!-- The mocked board. ROOT stands for the test bed's folder. -->
<config version="mock-1">
  <initScript>echo system >> ROOT/scripts</initScript>

  <deviceClasses>
    <powerMotor period="4096" measures="(0;0)(100;100)"/>
    <encoder/>
    <analogSensor rawValue2="1023" minValue="0" maxValue="100"/>
    <servoMotor period="20000000" stop="0"/>
    <pwmCapture/>
    <digitalSensor/>
    <rangeSensor minValue="0" maxValue="400"/>
    <iioDevice silenceMs="600000"/>
    <lidar silenceMs="600000"/>
    <fifo/>
    <camera src="/dev/video0"/>
    <lineSensor script="ROOT/bin/line" inputFile="ROOT/run/line.in" outputFile="ROOT/run/line.out"
                toleranceFactor="1.5" silenceMs="600000"/>
    <objectSensor script="ROOT/bin/object" inputFile="ROOT/run/object.in"
                  outputFile="ROOT/run/object.out" silenceMs="600000"/>
    <colorSensor script="ROOT/bin/color" inputFile="ROOT/run/color.in"
                 outputFile="ROOT/run/color.out" m="2" n="3" silenceMs="600000"/>
    <soundSensor script="ROOT/bin/sound" inputFile="ROOT/run/sound.in"
                 outputFile="ROOT/run/sound.out" silenceMs="600000"/>
    <led red="/sys/class/leds/led_red/brightness" green="/sys/class/leds/led_green/brightness"/>
    <keys deviceFile="/dev/input/by-path/platform-soc@1c00000:gpio-keys-event"/>
    <gamepad file="ROOT/run/gamepad" optional="true"/>
    <mailbox port="0" optional="true"/>
  </deviceClasses>

  <devicePorts>
    <powerMotor port="M1" i2cCommandNumber="0x14" invert="true"/>
    <powerMotor port="M2" i2cCommandNumber="0x15"/>
    <powerMotor port="M3" i2cCommandNumber="0x16"/>
    <powerMotor port="M4" i2cCommandNumber="0x17"/>
    <encoder port="E1" i2cCommandNumber="0x30"/>
    <encoder port="E2" i2cCommandNumber="0x31" invert="true"/>
    <analogSensor port="A1" i2cCommandNumber="0x25"/>
    <analogSensor port="A3" i2cCommandNumber="0x23"/>
    <analogSensor port="A5" i2cCommandNumber="0x21"/>
    <servoMotor port="S1" periodFile="/sys/class/pwm/pwmchip2/pwm0/period"
                deviceFile="/sys/class/pwm/pwmchip2/pwm0/duty_cycle"
                runFile="/sys/class/pwm/pwmchip2/pwm0/enable"/>
    <pwmCapture port="S1" captureFile="/sys/capture/mode" frequencyFile="/sys/capture/frequency"
                dutyFile="/sys/capture/duty"/>
    <rangeSensor port="D1" eventFile="/dev/input/by-path/platform-trik_jd1-event" module="hcsr04"/>
    <digitalSensor port="D1" deviceFile="/sys/digital"/>
    <iioDevice port="boardAccelPort" deviceFile="/dev/iio:device0"/>
    <iioDevice port="boardGyroPort" deviceFile="/dev/iio:device1"/>
    <lidar port="lidarPort" file="/dev/ttyS1"/>
    <fifo port="pipe" file="ROOT/run/pipe"/>
    <lineSensor port="video1"/>
    <objectSensor port="video1"/>
    <colorSensor port="video1"/>
    <colorSensor port="video2"/>
    <soundSensor port="microphones"/>
    <camera port="video2"/>
  </devicePorts>

  <deviceTypes>
    <slowMotor class="powerMotor" period="10000" measures="(0;0)(20;50)(100;100)"/>
    <wheelEncoder class="encoder" ticks="157" degrees="100"/>
    <infrared class="analogSensor" type="SharpGP2" values="(25;322)(35;235)(15;511)"/>
    <touchSensor class="analogSensor" rawValue1="100" normalizedValue1="1" normalizedValue2="0"/>
    <lightSensor class="analogSensor" rawValue1="30" normalizedValue1="0" normalizedValue2="100"/>
    <servo class="servoMotor" min="700000" zero="1425000" max="2150000" controlMin="-90"
           controlMax="90"/>
    <accelerometer class="iioDevice" scanType="be:s14/16>>2"/>
    <gyroscope class="iioDevice" scanType="le:s16/16>>0"
               modelNameFile="/sys/bus/iio/devices/iio:device1/name"/>
  </deviceTypes>

  <playWavFile command="aplay -q '%1' &amp;"/>
  <playMp3File command="cvlc %1"/>
  <say command="say %1"/>
  <i2c path="/dev/i2c-2" deviceId="0x48"/>
  <i2cBus1 path="/dev/i2c-1"/>
  <i2cBus2 path="/dev/i2c-2"/>
</config>
