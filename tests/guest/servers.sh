#!/usr/bin/env bash
# Starts Linux's NFS server and Samba, and mounts each twice. Only for a guest, as it undoes nothing.
#
#   /run/disk/KIND     what the server stores, on a small ext4 disk
#   /run/a/KIND        the same through client a, which has a network namespace and caches of its own
#   /run/b/KIND        and through client b
#
# KIND is nfs4, nfs3 or smb.
set -euo pipefail
[[ -v TEST_GUEST_PROGRAMS ]] || { echo "servers.sh: this is not a guest; use make test-guest" >&2; exit 1; }
server=192.0.2.1

modprobe brd rd_nr=1 rd_size=131072
mkfs.ext4 -q -b 4096 -m 0 /dev/ram0
mkdir /run/disk
mount -t ext4 /dev/ram0 /run/disk
mkdir -m 777 /run/disk/{nfs4,nfs3,smb}

ip link add switch up type bridge
ip address add $server/24 dev switch
echo "127.0.0.1 localhost server" >/etc/hosts
hostname server

start_nfs() {
	mkdir -p /var/lib/nfs/v4recovery /run/rpcbind
	touch /var/lib/nfs/{etab,rmtab}
	grep -q '^_rpc:' /etc/passwd || echo '_rpc:x:999:65534::/run/rpcbind:/bin/false' >>/etc/passwd
	mount -t nfsd nfsd /proc/fs/nfsd
	rpcbind
	exportfs -i -o rw,no_root_squash,no_subtree_check,fsid=0 192.0.2.0/24:/run/disk
	rpc.mountd
	rpc.nfsd --grace-time 10 4
}

start_samba() {
	mkdir -p /run/samba /var/log/samba /var/lib/samba/private /var/cache/samba
	cat >/run/smb.conf <<-END
		[global]
		map to guest = bad user
		guest account = root
		load printers = no
		smb ports = 445
		[smb]
		path = /run/disk/smb
		guest ok = yes
		read only = no
	END
	smbd --configfile=/run/smb.conf
	timeout 120 bash -c "until (: </dev/tcp/$server/445) 2>/dev/null; do sleep 0.2; done"
}

start_nfs
start_samba

number=1
for client in a b; do
	number=$((number + 1))
	ip netns add $client
	ip -netns $client -batch - <<-END
		link set lo up
		link add eth0 up type veth peer name port-$client netns 1
		address add 192.0.2.$number/24 dev eth0
	END
	ip link set port-$client up master switch
	mkdir -p /run/$client/{nfs4,nfs3,smb}
	# An NFSv4 server tells its clients apart by their host names. Version 3's locks would need more daemons.
	nsenter --net=/run/netns/$client unshare --uts bash -e <<-END
		hostname $client
		mount.nfs $server:/nfs4 /run/$client/nfs4 -o vers=4.2
		mount.nfs $server:/run/disk/nfs3 /run/$client/nfs3 -o vers=3,nolock
		mount.cifs //$server/smb /run/$client/smb -o guest
	END
done
