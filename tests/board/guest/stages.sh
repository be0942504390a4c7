#!/bin/sh
# The test itself. Init runs it at each boot, and the kernel's command line names the stage.
exec </dev/null >/dev/console 2>&1
PATH=/usr/local/bin:/usr/bin:/usr/sbin
eval "$(tr ' ' '\n' </proc/cmdline | grep -E '^(stage|old|repeat)=')"
: "${stage:?}" "${old:?}" "${repeat:?}"
trik=/home/root/trik
cd /home/root || exit

fail() {
  echo "STAGE FAILED: $*"
  cat /var/log/sinew.log.old /var/log/sinew.log 2>/dev/null
  sync
  busybox poweroff -f
}

# check WHAT COMMAND...
check() {
  what=$1
  shift
  "$@" || fail "$what"
  echo "ok: $what"
}

eventually() {
  tries=600 # only there to end a hang
  until "$@"; do
    [ $((tries -= 1)) -gt 0 ] || return 1
    usleep 100000
  done
}

not() { ! "$@"; }
is() { [ "$1" = "$2" ] || { echo "'$1' is not '$2'" && false; }; }
power_is() { [ $(($(i2cget -y 2 0x48 0x14))) = "$1" ]; }
logged() { grep -qs "$1" /var/log/sinew.log; }
# The start page's blue, in the framebuffer's byte order.
shows_start_page() { hexdump -v -e '1/4 "%08x\n"' /dev/fb0 | grep -q '0050aa$'; }
# shellcheck disable=SC2059 # the format is the event
key() { printf "\0\0\0\0\0\0\0\0\1\0\\$(printf %o "$1")\0\\$2\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0" >/tmp/event &&
  cat /tmp/event >/dev/input/by-path/platform-soc@1c00000:gpio-keys-event; }
tap() { key "$1" 1 && key "$1" 0; }
enter=28 power=116

# send NAME CODE runs a program, and prints its output.
send() {
  echo "$2" >"/tmp/$1"
  sinew send "/tmp/$1" --to 127.0.0.1
}

# Runs a program that drives and computes for ever. Its sender is $!.
drive() {
  echo 'brick.motor(S1).setPower(10); brick.motor(M1).setPower(50); for (;;);' >/tmp/drive.js
  sinew send /tmp/drive.js --to 127.0.0.1 2>/dev/null &
  check "a program drives" eventually power_is 50
}

servo_is() { [ "$(head -c1 /run/sys/class/pwm/pwmchip2/pwm0/enable)" = "$1" ]; }

find_server() { for pid in $(pidof sinew); do tr '\0' ' ' <"/proc/$pid/cmdline" | grep -q ' serve ' && echo "$pid"; done; }

is_stock() {
  check "TRIK's shell runs" eventually test -e /run/started/trikGui.sh
  check "X11 runs" test -e /run/started/xserver-nodm
  check "inittab is as it was" cmp /test/inittab /etc/inittab
}

# The installer's last step restarts the machine.
pass_with() {
  echo "STAGE PASSED"
  "$@" || fail "$*"
}

resident() { awk '/^VmRSS:/ { print $2 * 1024 }' "/proc/$1/status"; }
is_small() { [ "$(resident "$1")" -lt 8000000 ]; }

# It must get small, and stay so while the start screen looks for changes twice.
idles_in_little_memory() {
  eventually is_small "$1" && sleep 7
  echo "$(resident "$1") bytes resident, of which private: $(awk '/^RssAnon:/ { print $2 * 1024 }' "/proc/$1/status")"
  is_small "$1"
}

# A busy machine only makes it fewer.
monitor_wakes_seldom() {
  status=$(grep -l sinew-monitor /proc/"$1"/task/*/status | head -n 1)
  { cat /proc/uptime "$status" && sleep 3 && cat "$status" /proc/uptime; } | awk '
    /^[0-9]/ { seconds = $1 - seconds } /^voluntary/ { wakes = $2 - wakes }
    END { print "the monitor wakes " int(wakes / seconds) " times a second"; exit !(wakes > 0 && wakes < 300 * seconds) }'
}

maps_only_the_archive() {
  ! awk '$6 ~ /^\// && $6 !~ /^\/(opt\/sinew|memfd:)/' "/proc/$1/maps" | grep .
}

use() {
  check "the server starts" eventually logged 'gamepad on'
  check "neither TRIK's shell nor X11 has started" is "$(ls /run/started)" ''
  check "the start screen shows" eventually shows_start_page
  pid=$(find_server)
  check "the filter is on only if asked for" is "$(awk '/^Seccomp:/ { print $2 }' "/proc/$pid/status")" $((old * 2))
  check "it idles in under 8 MB" idles_in_little_memory "$pid"

  tap $enter
  check "Enter starts the pupil's program" eventually power_is 25
  check "the start screen gives way" eventually not shows_start_page
  tap $power
  check "Power stops it" eventually power_is 0
  check "the start screen is back" eventually shows_start_page

  check "a program is uploaded and runs, with the hull number kept" \
    is "$(send sum.js 'print([mailbox.myHullNumber(), Math.round(brick.battery().readVoltage()), 0.1 + 0.2])')" \
    '[12, 12, 0.30000000000000004]'
  check "it runs the firmware's programs" \
    is "$(send shell.js 'script.system("echo hello >out", true); print(script.readAll("out")[0])')" hello
  check "an error fails the program" not send bad.js 'nothing()'
  printf 'print("\344\340")' >/tmp/old.js
  check "older encodings are read" is "$(sinew run /tmp/old.js --encoding windows-1251)" да
  check "the simulator works too" sinew run /test/examples/stop_before_wall.js --world /test/examples/wall.xml

  draw_letters
  check "the server uses only the archive's files" maps_only_the_archive "$pid"
  check "and so does the guardian" maps_only_the_archive "$(pidof motor-guardian)"
  check "it idles in under 8 MB after those programs" idles_in_little_memory "$pid"

  drive
  check "the monitor leaves the core to it" monitor_wakes_seldom "$pid"
  kill -TERM $!
  check "a client stops it" eventually power_is 0
  kill_server "$pid"

  [ "$repeat" = 0 ] || check "the preemption tests pass $repeat times" preemption_tests
}

# Two letters of one width differ on the screen only if the font has both.
draw_letters() {
  pictures=
  for letter in ' ' Д Ц; do
    send label.js "var d = brick.display(); d.addLabel('$letter', 9, 9); d.redraw();
      script.system('md5sum </dev/fb0 >/tmp/picture', true)" || fail "drawing"
    pictures="$pictures$(cat /tmp/picture)
"
  done
  check "text is drawn with the archive's font" is "$(printf %s "$pictures" | sort -u | wc -l)" 3
}

# A server that init restarts would stop the motors too, so the restart is held back. And they must
# run on for as long as the guardian is suspended, or something else has stopped them.
kill_server() {
  drive
  check "a servo holds" servo_is 1
  guardian=$(pidof motor-guardian)
  touch /run/hold
  kill -STOP "$guardian"
  kill -9 "$1"
  check "kill -9 ends the server" eventually not test -e "/proc/$1"
  check "without the guardian, the motor runs on" power_is 50
  kill -CONT "$guardian"
  check "the guardian stops the motor" eventually power_is 0
  check "and the servo" eventually servo_is 0
  rm /var/log/sinew.log /run/hold
  check "init starts another server" eventually logged 'gamepad on'
  check "which runs programs" is "$(send sum.js 'print(1 + 1)')" 2
}

# js_test FILTER TIMES. A hang ends with a dump of the tasks.
js_test() {
  timeout -s ABRT 400 /test/js_test --gtest_filter="$1" --gtest_repeat="$2" >/tmp/tests 2>&1 &&
    [ "$(grep -c 'PASSED  ] [1-9]' /tmp/tests)" = "$2" ] && return
  tail -n 100 /tmp/tests
  return 1
}

# Batches take turns at 1, 2 and 8 processors. One test sorts for many seconds on this machine, and
# runs only once in each batch.
preemption_tests() {
  slow='Stalls.CallsThatTakeTurns*'
  left=$repeat
  set -- 1 2 8
  while [ "$left" -gt 0 ]; do
    batch=$((left < 50 ? left : 50))
    js_test "$slow/$1" 1 && js_test "Stalls.*-$slow:*/$2:*/$3" $batch || return
    left=$((left - batch))
    echo "$((repeat - left)) of $repeat, after $(cut -d. -f1 /proc/uptime) s"
    set -- "$2" "$3" "$1"
  done
}

lose_power() {
  is_stock
  tar xzf /test/sinew-board.tar.gz
  mv $trik/model-config.xml /tmp
  echo '<config><M9><powerMotor/></M9></config>' >$trik/model-config.xml
  check "a bad configuration is refused" not sinew-board/install
  check "and nothing is changed" not test -e /opt -o -e /etc/default/sinew
  mv /tmp/model-config.xml $trik
  sync
  sinew-board/install &
  until [ -e /opt/sinew.1/lib ]; do usleep 10000; done
  kill -STOP $!
  pass_with sh -c 'echo 8 >/proc/sys/kernel/printk; echo b >/proc/sysrq-trigger'
}

install() {
  is_stock
  tar xzf /test/sinew-board.tar.gz
  pass_with sinew-board/install
}

use_and_upgrade() {
  check "the robot's own network is allowed" grep -q -e '--allow 10.1.2.0/24' /etc/default/sinew
  echo 'while [ -e /run/hold ]; do sleep 1; done' >>/etc/default/sinew
  use
  mkdir before && cp /etc/inittab /etc/default/sinew before
  pass_with sinew-board/install
}

use_and_switch_off() {
  check "a second install keeps inittab" cmp /etc/inittab before/inittab
  check "and the settings" cmp /etc/default/sinew before/sinew
  check "and one copy of Sinew" is "$(echo /opt/*)" '/opt/sinew /opt/sinew.2'
  use
  pass_with key $power 1
}

uninstall() {
  check "the server starts" eventually logged 'gamepad on'
  pass_with /opt/sinew/uninstall
}

stock_again() {
  is_stock
  check "Sinew is gone" is "$(find /opt /usr/local/bin -mindepth 1)" ''
  check "the programs are kept" test -s $trik/scripts/a-pupils.js -a -s $trik/scripts/sum.js
  pass_with /sbin/poweroff
}

"$stage"
