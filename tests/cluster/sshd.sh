#!/usr/bin/env bash
# Usage: hosts.sh sshd.sh COMMAND [ARGUMENT...]
#
# Starts OpenSSH's server on each host, and runs COMMAND, for which the real ssh then leads to them with no questions.
#
#   alpha, beta, gamma        see all of the caller's files
#   bare-beta, bare-gamma     are beta and gamma with a /tmp of their own, which the caller finds in /run/ssh/tmp-HOST
#   locked-beta               refuses the login
set -euo pipefail
enter=${TEST_CLUSTER_SSH:?sshd.sh runs only under hosts.sh}
state=/run/ssh
mkdir -p $state/{etc,home} /run/sshd
for key in host user stranger; do
	ssh-keygen -q -t ed25519 -N '' -f $state/$key
done
echo "* $(cat $state/host.pub)" >$state/known_hosts

cat >$state/etc/ssh_config <<END
Host bare-beta locked-beta
	HostName beta
Host bare-gamma
	HostName gamma
Host bare-*
	Port 2222
Host locked-*
	IdentityFile $state/stranger
Host * !locked-*
	IdentityFile $state/user
Host *
	IdentitiesOnly yes
	GlobalKnownHostsFile $state/known_hosts
	UserKnownHostsFile /dev/null
END
# HOME keeps the shell from reading this machine's start-up files. Those of real users often print something.
echo 'echo "Welcome, $USER"; printf "no newline"' >$state/home/.bashrc
cat >$state/etc/sshd_config <<END
HostKey $state/host
AuthorizedKeysFile $state/user.pub
StrictModes no
PasswordAuthentication no
KbdInteractiveAuthentication no
PidFile none
MaxStartups 100
SetEnv HOME=$state/home
END
mount --bind $state/etc /etc/ssh # in the cluster's own mounts only

for host in alpha beta gamma; do
	"$enter" $host /usr/sbin/sshd
done
for host in beta gamma; do
	mkdir -m 1777 $state/tmp-$host
	"$enter" $host "unshare --mount sh -c 'mount --bind $state/tmp-$host /tmp && exec /usr/sbin/sshd -p 2222'"
done
for host in alpha beta gamma bare-beta bare-gamma; do # a server listens only after it has left the foreground
	ssh -oConnectionAttempts=10 $host true >/dev/null &
done
wait
exec "$@"
