#!/bin/sh
# The parts of TRIK's firmware that the installer and the server meet.
set -e
trik=/home/root/trik

# Completes the disk, at its first boot. The shell, the gamepad service and X11 only leave a mark.
make() {
  [ ! -e $trik ] || return 0
  /bin/busybox --install -s /bin
  mkdir -p /dev /proc /sys /run /tmp /var/log /var/run /etc/trik /etc/init.d /etc/rc5.d $trik/scripts
  for program in trik/trikGui.sh trik/current-gamepad-service init.d/xserver-nodm; do
    # shellcheck disable=SC2016 # for that program to expand
    printf '#!/bin/sh\ntouch /run/started/%s\n[ "$1" = start ] || exec sleep 99999\n' \
      "${program#*/}" >/etc/$program
    chmod +x /etc/$program
  done
  ln -s ../init.d/xserver-nodm /etc/rc5.d/S09xserver-nodm
  sed -e 's|ROOT/|/run/|' -e 's|"/sys/|"/run/sys/|' -e 's|mailbox port="0"|mailbox port="8889"|' \
    /test/system-config.xml >$trik/system-config.xml
  cp /test/model-config.xml $trik
  printf '[General]\nhullNumber=12\n' >$trik/localSettings.ini
  echo 'brick.motor(M1).setPower(25); script.run();' >$trik/scripts/a-pupils.js
  sync
}

boot() {
  [ -e /proc/self ] || mount -t proc proc /proc
  [ -e /sys/class ] || mount -t sysfs sys /sys
  for folder in /run /tmp /var/log; do mount -t tmpfs tmp $folder; done
  mkdir -p /run/started /dev/input/by-path /run/sys/class/pwm/pwmchip2/pwm0
  for file in period duty_cycle enable; do echo 0 >/run/sys/class/pwm/pwmchip2/pwm0/$file; done

  ip link set lo up
  ip address add 10.1.2.3/24 dev dummy0
  ip link set dummy0 up
  keyboard=$(grep -l Virtio /sys/class/input/event*/device/name | cut -d/ -f5)
  ln -s "../$keyboard" /dev/input/by-path/platform-soc@1c00000:gpio-keys-event
  for bus in 0 1 2; do
    if i2cset -y $bus 0x48 0x26 926 w 2>/dev/null; then # the battery, at 12 V
      [ $bus = 2 ] || mv /dev/i2c-$bus /dev/i2c-2
      break
    fi
  done
}

rc() {
  for script in /etc/rc5.d/S*; do
    if [ -e "$script" ]; then "$script" start; fi
  done
}

end() {
  sync
  busybox "$1" -f
}

"$@"
