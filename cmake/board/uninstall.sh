#!/bin/sh
# Brings TRIK's shell back, removes Sinew, and restarts the robot. The programs and the settings
# stay.
set -eu
# shellcheck source=cmake/board/common.sh
. "$(dirname "$0")/common.sh"
[ $# = 0 ] || fail "uninstall takes no arguments"

# TRIK's shell needs X11, so that comes back first.
for script in "$root"/etc/rc?.d/"$script_mark"*; do
  if [ -e "$script" ] || [ -L "$script" ]; then
    mv -f "$script" "${script%/*}/${script##*/"$script_mark"}"
  fi
done
replace "$inittab" sed -e '\|^sw:5:respawn:/opt/sinew/|d' -e "s/^$line_mark//" "$inittab"

if [ "$(readlink "$command_link")" = /opt/sinew/bin/sinew ]; then rm -f "$command_link"; fi
rm -rf "$home" "$home.1" "$home.2" "$home.new"
echo "Sinew is removed."
restart
