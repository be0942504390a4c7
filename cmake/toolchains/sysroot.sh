#!/usr/bin/env bash
# sysroot.sh ARCHITECTURE FOLDER PACKAGE...
#
# Unpacks the headers and libraries of Debian's packages for another architecture, and of all that
# they depend on, into FOLDER. Apt works on a state of its own, so the machine's packages and
# architectures stay as they are, and no privilege is needed.
set -euo pipefail

architecture=$1 folder=$2 packages=("${@:3}")
[[ $(cat "$folder/packages" 2>/dev/null) != "${packages[*]}" ]] || exit 0

echo "unpacking Debian's $architecture libraries into $folder" >&2
mkdir -p "$(dirname "$folder")"
work=$(mktemp -d "$folder.XXXXXX")
trap 'rm -rf "$work"' EXIT
mkdir -p "$work"/{lists/partial,archives/partial,root/usr/lib}
touch "$work/status"

private_apt() {
  apt-get -qq -o APT::Architecture="$architecture" -o APT::Architectures="$architecture" \
    -o Dir::State="$work" -o Dir::State::status="$work/status" -o Dir::Cache="$work" \
    -o APT::Sandbox::User="$(id -un)" -o Debug::NoLocking=true "$@"
}
# One broken source fails the update, though the others may have all that is needed.
private_apt update || echo "some package lists could not be updated" >&2
private_apt install --yes --download-only --no-install-recommends "${packages[@]}"

root=$work/root
ln -s usr/lib "$root/lib"
for package in "$work"/archives/*.deb; do
  dpkg-deb --fsys-tarfile "$package" | tar -x --keep-directory-symlink -C "$root"
done

# The emulator looks for every path here first, so a /dev or an /etc would hide the real one.
find "$root" "$root/usr" "$root/usr/share" -mindepth 1 -maxdepth 1 \
  ! -name usr ! -name lib ! -name include ! -name share ! -name cmake ! -name pkgconfig \
  -exec rm -rf {} +
find "$root" -type l -lname '/*' | while read -r link; do
  ln -sfnr "$root$(readlink "$link")" "$link"
done

echo "${packages[*]}" >"$root/packages"
rm -rf "$folder"
mv "$root" "$folder"
