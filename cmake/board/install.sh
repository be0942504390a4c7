#!/bin/sh
# Installs Sinew on a TRIK controller in place of TRIK's shell, or upgrades it, and restarts the
# robot. /opt/sinew/uninstall undoes it.
set -eu
here=$(cd "$(dirname "$0")" && pwd -P)
# shellcheck source=cmake/board/common.sh
. "$here/common.sh"
[ $# = 0 ] || fail "install takes no arguments; the settings are in /etc/default/sinew"
settings=$root/etc/default/sinew

# Allows the robot itself, its own access point, and the networks that it is on now.
default_settings() {
  echo "# Whoever can connect can run anything on this robot. Restart it after a change."
  printf 'OPTIONS="--listen 0.0.0.0'
  {
    echo 127.0.0.1
    echo 192.168.77.0/24
    ip -4 route | grep -v ' via ' | grep -o '^[0-9][0-9./]*' || true
  } | sort -u | while read -r network; do printf ' --allow %s' "$network"; done
  echo '"'
}

check_system() {
  case $(uname -m) in
    arm*) ;;
    *) fail "this archive is for a TRIK controller, and this machine is $(uname -m)" ;;
  esac
  release=$(uname -r)
  echo "$release" | awk -F. '{ exit !($1 > 4 || $1 == 4 && $2 + 0 >= 14) }' ||
    fail "this firmware has Linux $release, and Sinew needs 4.14." \
      "Update the robot's firmware first. Nothing was changed."
  grep -Eq "^($line_mark|#)?tg:" "$inittab" ||
    fail "$inittab does not start TRIK's shell, so this is not TRIK's firmware. Nothing was changed."
  (cd "$here" && md5sum -c checksums >/dev/null) ||
    fail "the archive is damaged: copy and unpack it again. Nothing was changed."
}

# Sets CONFIG and OPTIONS, as sinew-service will.
read_settings() {
  CONFIG=$root/home/root/trik OPTIONS=
  # shellcheck source=/dev/null
  if [ -e "$settings" ]; then . "$settings"; else eval "$(default_settings)"; fi
}

# The program expects to be in /opt/sinew, where an older one may be.
check_configuration() (
  set -f
  # shellcheck disable=SC2086 # OPTIONS is a list of words
  GCONV_PATH=$here/lib/gconv "$here/lib/ld-linux.so.3" --inhibit-rpath '' --library-path "$here/lib" \
    "$here/bin/sinew" serve --check --robot trik --config "$CONFIG" $OPTIONS ||
    fail "Sinew cannot start with this robot's configuration and $settings. Nothing was changed."
)

copy_files() {
  new=sinew.1 old=sinew.2
  if [ "$(readlink "$home")" = $new ]; then new=sinew.2 old=sinew.1; fi
  mkdir -p "$root/opt" "${command_link%/*}" "${settings%/*}"
  rm -rf "$root/opt/$new" "$home.new" "$command_link.new"
  cp -R "$here" "$root/opt/$new" || {
    rm -rf "$root/opt/$new"
    fail "cannot copy the files to $root/opt. Nothing was changed."
  }
  ln -s $new "$home.new"
  ln -s /opt/sinew/bin/sinew "$command_link.new"
  sync
  mv -fT "$home.new" "$home"
  mv -fT "$command_link.new" "$command_link"
  sync
  rm -rf "$root/opt/$old"
}

keep_settings() {
  [ -e "$settings" ] || replace "$settings" default_settings
  hull=$(grep -s '^hullNumber=' "$CONFIG/localSettings.ini" | tr -cd 0-9)
  if [ -n "$hull" ] && [ ! -e "$CONFIG/sinew-mailbox.txt" ]; then
    replace "$CONFIG/sinew-mailbox.txt" echo "$hull"
  fi
}

# `tg` is TRIK's shell, and `gs` its gamepad service, whose port Sinew needs. An installation by
# hand has put a plain # before both.
new_inittab() {
  case " $OPTIONS " in
    *" --no-gamepad-port "*) replaced=tg ;;
    *) replaced='tg|gs' ;;
  esac
  by_hand=''
  if grep -q '^sw:.*/sinew-service' "$inittab"; then by_hand='#?'; fi
  awk -v mark="$line_mark" -v replaced="^$by_hand($replaced):" '
    /^sw:/ { next }
    index($0, mark) == 1 { $0 = substr($0, length(mark) + 1) }
    $0 ~ replaced { sub(/^#/, ""); $0 = mark $0 }
    { print }
    END { print "sw:5:respawn:/opt/sinew/start" }' "$inittab"
}

# TRIK's shell needs X11, so this comes after the shell is turned off. X11 would draw over Sinew,
# and takes much of the memory.
turn_x11_off() {
  for script in "$root"/etc/rc?.d/S??xserver-nodm; do
    if [ -e "$script" ] || [ -L "$script" ]; then
      mv -f "$script" "${script%/*}/$script_mark${script##*/}"
    fi
  done
}

check_system
read_settings
check_configuration
copy_files
keep_settings
replace "$inittab" new_inittab
turn_x11_off
echo "Sinew is installed. Its options, in /etc/default/sinew, are: $OPTIONS"
echo "To go back to TRIK's shell, run /opt/sinew/uninstall"
restart
