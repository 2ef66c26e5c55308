#!/usr/bin/env bash
# Usage: hosts.sh slurm.sh COMMAND [ARGUMENT...]
#
# Starts Slurm on alpha and beta, and runs COMMAND once both can take jobs.
# This Slurm authenticates nobody, so it runs only inside hosts.sh.
set -euo pipefail
ssh=${TEST_CLUSTER_SSH:?slurm.sh runs only under hosts.sh}
state=/run/slurm
export SLURM_CONF=$state/slurm.conf

mkdir -p $state/{controller,alpha,beta,tmp-alpha,tmp-beta}
echo CgroupPlugin=cgroup/v1 >$state/cgroup.conf
cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=alpha
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
SlurmdParameters=config_overrides
StateSaveLocation=$state/controller
SlurmdSpoolDir=$state/%n
TmpFS=$state/tmp-%n
SlurmctldPidFile=$state/controller.pid
SlurmdPidFile=$state/%n.pid
SlurmctldLogFile=$state/controller.log
SlurmdLogFile=$state/%n.log
NodeName=alpha,beta CPUs=64
PartitionName=all Nodes=ALL Default=YES State=UP
END

slurmctld
for host in alpha beta; do
	"$ssh" $host SLURM_CONF=$SLURM_CONF slurmd
done
until [[ $(sinfo --noheader --states=idle --responding --format=%D) == 2 ]]; do
	((SECONDS < 30)) || { echo "slurm.sh: Slurm did not come up" >&2; tail $state/*.log >&2; exit 1; }
	sleep 0.1
done
exec "$@"
