# shellcheck shell=sh
# shellcheck disable=SC2034 # the scripts that include this use the names
# What the board's install and uninstall share.
#
# The power may fail between any two commands, and the robot must then boot into either TRIK's shell
# or Sinew. So every change that the boot depends on is one rename, made after what it needs is on
# the disk, and both scripts can be run again from any point.

PATH=$PATH:/sbin:/usr/sbin
# The tests put a board's files under another folder.
root=${SINEW_ROOT:-}
inittab=$root/etc/inittab
# A link to one of two folders, so that an upgrade is one rename too.
home=$root/opt/sinew
command_link=$root/usr/local/bin/sinew
# These come before a line of inittab, or the name of a boot script, that Sinew has turned off.
line_mark='#sinew# '
script_mark=off-for-sinew.

fail() {
  echo "sinew: $*" >&2
  exit 1
}

[ -w "$inittab" ] || fail "cannot change $inittab: run this on the robot, as root"

# replace FILE COMMAND... atomically makes the command's output the file's contents.
replace() {
  file=$1
  shift
  "$@" >"$file.new"
  chmod 644 "$file.new"
  sync
  mv -f "$file.new" "$file"
  sync
}

restart() {
  sync
  echo "The robot is restarting."
  "$root/sbin/reboot"
}
