#!/bin/sh
# What /etc/inittab runs on a TRIK controller: takes over the screen, and starts the service.

# Without X11, the kernel's text console would blink its cursor on the screen.
for console in /sys/class/vtconsole/*; do
  if grep -qs 'frame buffer' "$console/name"; then echo 0 >"$console/bind"; fi
done

POWER_OFF='/sbin/shutdown -h -P now' exec /opt/sinew/sinew-service
