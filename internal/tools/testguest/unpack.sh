#!/usr/bin/env bash
# Usage: unpack.sh FOLDER [PACKAGE...]
#
# Unpacks Debian's kernel into a new FOLDER, with the packages and whatever they need that this machine lacks.
# Nothing is installed, so no service starts and no boot loader changes. It needs no root.
set -euo pipefail
folder=$(realpath -m "$1")
shift

mkdir -p "$(dirname "$folder")"
work=$(mktemp -d "$folder.XXXXXX")
trap 'rm -rf "$work"' EXIT
cd "$work"

kernel=$(LC_ALL=C apt-cache depends linux-image-amd64 | awk '$1 == "Depends:" && $2 ~ /^linux-image/ { print $2; exit }')
[[ $kernel ]] || { echo "unpack.sh: apt knows no linux-image-amd64; the guest needs Debian on amd64, after apt-get update" >&2; exit 1; }
lacking=$(apt-get install --simulate --no-install-recommends "$@" | awk '$1 == "Inst" { print $2 }')
# shellcheck disable=SC2086
apt-get download -qq -o APT::Sandbox::User="$(id -un)" "$kernel" $lacking

# The folder is laid over this machine's root, where these are links into /usr.
for name in bin sbin lib lib64; do
	mkdir -p "root/usr/$name"
	ln -s "usr/$name" "root/$name"
done
for package in *.deb; do
	dpkg-deb --fsys-tarfile "$package" | tar -x --keep-directory-symlink -C root
done
PATH=$PATH:/usr/sbin depmod --basedir root "$(ls root/lib/modules)"
rm -rf "$folder"
mv root "$folder"
touch "$folder" # for make, since tar has given it a package's date
