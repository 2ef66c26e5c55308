#!/busybox sh
# The guest's first process. Its root is the unpacked packages over the host's root, and what it writes stays in its memory.
set -e
/busybox mkdir -p /bin /host /packages /memory /merged
/busybox --install -s /bin
export PATH=/bin
for module in /modules/*; do
	insmod "$module"
done
for folder in host packages; do
	mount -t 9p -o ro,trans=virtio,version=9p2000.L,cache=loose,msize=512000 $folder /$folder
done
mount -t tmpfs -o mode=755 tmpfs /memory
mkdir /memory/upper /memory/work
mount -t overlay -o lowerdir=/packages:/host,upperdir=/memory/upper,workdir=/memory/work overlay /merged

cd /merged
mount -t proc proc proc
mount -t sysfs sysfs sys
mount -t devtmpfs devtmpfs dev
mkdir dev/shm
mount -t tmpfs tmpfs dev/shm
mount -t tmpfs tmpfs run
ln -s /proc/self/fd dev/fd
ip link set lo up
cp /busybox /command run
exec switch_root /merged /run/busybox sh /run/command
