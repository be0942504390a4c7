#!/usr/bin/env bash
# unpack.sh [--from RELEASE] [--alone] ARCHITECTURE FOLDER PACKAGE...
#
# Unpacks Debian's packages for any architecture, and all that they depend on, into FOLDER. Apt
# works on a state of its own, so the machine's packages and architectures stay as they are, and no
# privilege is needed. It does nothing if FOLDER already holds the same.
#
#   --from RELEASE   takes them from another release, on the mirror that this machine uses
#   --alone          leaves out what they depend on
set -euo pipefail

release="" alone=false
if [[ $1 == --from ]]; then release=$2 && shift 2; fi
if [[ $1 == --alone ]]; then alone=true && shift; fi
architecture=$1 folder=$2 packages=("${@:3}")
request="$release $alone $architecture ${packages[*]}"
[[ $(cat "$folder/.unpacked" 2>/dev/null) != "$request" ]] || exit 0

echo "unpacking Debian's ${release:+$release }$architecture packages into $folder" >&2
mkdir -p "$(dirname "$folder")"
work=$(mktemp -d "$(realpath -s "$folder").XXXXXX")
trap 'rm -rf "$work"' EXIT
mkdir -p "$work"/{lists/partial,archives/partial,root/usr/{bin,lib,sbin}}
touch "$work/status"

options=(-qq -o APT::Architecture="$architecture" -o APT::Architectures="$architecture"
  -o Dir::State="$work" -o Dir::State::status="$work/status" -o Dir::Cache="$work"
  -o APT::Sandbox::User="$(id -un)" -o Debug::NoLocking=true -o Acquire::Languages=none)
# One broken source fails the update, though the others may have all that is needed.
apt-get "${options[@]}" update || echo "some package lists could not be updated" >&2

if [[ -n $release ]]; then
  # shellcheck disable=SC2016 # it is apt's variable
  mirror=$(apt-get "${options[@]}" indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
  [[ -n $mirror ]] || { echo "none of apt's sources is a mirror of Debian" >&2 && exit 1; }
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $release main" \
    >"$work/sources.list"
  options+=(-o Dir::Etc::SourceList="$work/sources.list" -o Dir::Etc::SourceParts=-)
  apt-get "${options[@]}" update
fi

if $alone; then
  (cd "$work/archives" && apt-get "${options[@]}" download "${packages[@]}")
else
  apt-get "${options[@]}" install --yes --download-only --no-install-recommends "${packages[@]}"
fi

# .packages has a file for each package, which holds its version and then the paths that it owns.
root=$work/root
ln -s usr/bin usr/lib usr/sbin "$root"
mkdir "$root/.packages"
for package in "$work"/archives/*.deb; do
  {
    dpkg-deb --field "$package" Version
    dpkg-deb --fsys-tarfile "$package" | tar -xv --keep-directory-symlink -C "$root"
  } >"$root/.packages/$(dpkg-deb --field "$package" Package)"
done
find "$root" -type l -lname '/*' | while read -r link; do
  ln -sfnr "$root$(readlink "$link")" "$link"
done

echo "$request" >"$root/.unpacked"
rm -rf "$folder"
mv "$root" "$folder"
