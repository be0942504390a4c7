#!/busybox sh
# shellcheck shell=sh
# The guest's first process: loads the drivers, and starts the disk's init. The kernel passes it the
# variables of its command line.
set -e
/busybox mkdir -p /dev /proc /disk
/busybox mount -t devtmpfs dev /dev
/busybox mount -t proc proc /proc
for module in /modules/*; do
  /busybox insmod "$module" 2>/dev/null || true # some are alternatives for other processors
done
/busybox mount -t ext4 /dev/vda /disk
/busybox chroot /disk /bin/busybox sh /test/firmware.sh make
/busybox mount --move /dev /disk/dev

if [ "${old:?}" = 1 ]; then
  exec /busybox switch_root /disk /test/old_kernel /sbin/init
fi
exec /busybox switch_root /disk /sbin/init
