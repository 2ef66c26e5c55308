//go:build cluster

package cluster

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/farside/farside/internal/tools/testjob"
)

// configure runs commands of ip, one a line, in a network namespace.
func configure(t *testing.T, namespace, commands string) {
	t.Helper()
	cmd := exec.Command("ip", "-netns", namespace, "-batch", "-")
	cmd.Stdin = strings.NewReader(commands)
	testjob.Exec(t, cmd).Output(t)
}

// containers makes two network namespaces for one test. Their interfaces of each name are joined, and have no addresses.
func containers(t *testing.T, interfaces ...string) (names [2]string) {
	t.Helper()
	for i := range names {
		names[i] = fmt.Sprint(strings.ReplaceAll(t.Name(), "/", "-"), "-", i)
		testjob.Do(t, "ip", "netns", "add", names[i])
		t.Cleanup(func() { testjob.Do(t, "ip", "netns", "delete", names[i]) })
		configure(t, names[i], "link set lo up")
	}
	for _, name := range interfaces {
		configure(t, names[0], fmt.Sprintf("link add %s up type veth peer name %[1]s netns %s", name, names[1]))
		configure(t, names[1], fmt.Sprintf("link set %s up", name))
	}
	return names
}

// wired is containers, with an address for each on eth0.
func wired(t *testing.T) [2]string {
	t.Helper()
	names := containers(t, "eth0")
	for i, name := range names {
		configure(t, name, fmt.Sprintf("address add 10.0.0.%d/24 dev eth0", i+1))
	}
	return names
}

// afterRank runs a shell command, in which $rank is the PE's, with the program after it.
func afterRank(command string, program ...string) []string {
	return append([]string{"sh", "-c", `rank=$PMI_RANK$PMIX_RANK; ` + command + ` "$@"`, "sh"}, program...)
}

// contained puts the PEs into the containers in turn.
func contained(names [2]string, program ...string) []string {
	return afterRank(fmt.Sprintf("case $((rank %% 2)) in 0) name=%s;; 1) name=%s;; esac; exec ip netns exec $name env", names[0], names[1]), program...)
}

func onAlpha(pes int) layout { return layout{hosts: []string{"alpha"}, each: pes} }

var twoContainers = []string{"0 of 2 on alpha with [0]", "1 of 2 on alpha with [1]"}

func TestRanksInContainersWithOwnNetworks(t *testing.T) {
	t.Parallel()
	for _, l := range []launcher{hydra, srun} {
		testjob.Parallel(t, l.id, func(t *testing.T) {
			names := wired(t)
			wantLines(t, l.run(t, onAlpha(5), contained(names, goProgram(t), "report")...).Output(t), []string{
				"0 of 5 on alpha with [0 2 4]", "1 of 5 on alpha with [1 3]", "2 of 5 on alpha with [0 2 4]", "3 of 5 on alpha with [1 3]", "4 of 5 on alpha with [0 2 4]",
			})
			// Only one host has a container here, which is on gamma's network.
			inGamma := afterRank(`[ $rank = 3 ] && set nsenter --net=/run/netns/gamma "$@"; exec`, cProgram(t), "init", "report", "finalize")
			wantLines(t, l.run(t, block, inGamma...).Output(t), []string{
				"0 of 4 on alpha with [0 1]", "1 of 4 on alpha with [0 1]", "2 of 4 on beta with [2]", "3 of 4 on beta with [3]",
			})
		})
	}
	testjob.Parallel(t, "bad setting", func(t *testing.T) {
		r := srun.run(t, onAlpha(3), contained(wired(t), afterRank("[ $rank = 1 ] && export FARSIDE_NETWORK=eth9; exec", goProgram(t), "report")...)...)
		wantFailure(t, r, `PE 1: FARSIDE_NETWORK="eth9" matches none`)
	})
}

// Some containers have a boot ID of their own, and so look apart although they share the host's network.
func TestContainersOnTheHostsNetworkShareMemory(t *testing.T) {
	underEach(t, func(t *testing.T, l launcher) {
		const disguise = `exec unshare --mount sh -c 'mount --bind /proc/sys/kernel/random/uuid /proc/sys/kernel/random/boot_id && exec "$@"' sh`
		wantLines(t, l.run(t, block, afterRank(disguise, goProgram(t), "report")...).Output(t), block.reports(""))
	})
}

func TestManyBridges(t *testing.T) {
	t.Parallel()
	// A bridge's addresses are made of its number, and then its container's.
	for name, addresses := range map[string][]string{
		"equal":         {"172.16.%[1]d.1/24", "fd00:%[1]d::1/64"},
		"same subnets":  {"172.16.%d.%d/24", "fd00:%d::%d/64"},
		"other subnets": {"172.1%[2]d.%[1]d.1/24", "fd00:%d:%d::1/64"},
	} {
		testjob.Parallel(t, strings.ReplaceAll(name, " ", "_"), func(t *testing.T) {
			names := containers(t, "eth0")
			for i, name := range names {
				// The real interface is the last to get its address, which is on no subnet of the peer's.
				var commands strings.Builder
				for bridge := range 40 {
					fmt.Fprintf(&commands, "link add br%d up type bridge\nlink add in%[1]d up type veth peer name out%[1]d\nlink set out%[1]d up master br%[1]d\n", bridge)
					for _, form := range addresses {
						fmt.Fprintf(&commands, "address add %s dev br%d\n", fmt.Sprintf(form, bridge, i+1), bridge)
					}
				}
				fmt.Fprintf(&commands, "address add 10.%d.0.1/24 dev eth0\nroute add default dev eth0\n", i)
				configure(t, name, commands.String())
			}
			wantLines(t, hydra.run(t, onAlpha(2), contained(names, goProgram(t), "report")...).Output(t), twoContainers)
		})
	}
}

func TestEveryAddressOfTheChosenNetworkServes(t *testing.T) {
	t.Parallel()
	names := containers(t, "eth0")
	for i, name := range names {
		// The IPv6 address is the same on both, so one can never use it.
		configure(t, name, fmt.Sprintf("address add 10.%d.0.1/24 dev eth0\naddress add fd00::1/64 dev eth0\naddress add 10.9.0.%[1]d/24 dev eth0", i+1))
	}
	for _, choice := range []string{"eth0", "10.0.0.0/8"} {
		wantLines(t, hydra.run(t, onAlpha(2), contained(names, "FARSIDE_NETWORK="+choice, goProgram(t), "report")...).Output(t), twoContainers)
	}
}

// Each part has ports of its own, below those that the kernel picks.
func TestPortRange(t *testing.T) {
	t.Parallel()
	testjob.Parallel(t, "again at once", func(t *testing.T) {
		for _, l := range launchers {
			wantLines(t, l.run(t, cyclic, "FARSIDE_PORTS=20000-20001", goProgram(t), "report").Output(t), cyclic.reports(""))
		}
	})
	testjob.Parallel(t, "full", func(t *testing.T) {
		r := srun.run(t, block, "FARSIDE_PORTS=20010-20010", goProgram(t), "report")
		wantFailure(t, r, `(?m)^shmem: PE \d: .*FARSIDE_PORTS=20010-20010: every port is in use, and each PE on a host needs one$`)
	})
	for i, carrier := range []string{"tcp", "ucx", "libfabric"} {
		testjob.Parallel(t, carrier, func(t *testing.T) {
			low := 20100 + 100*i
			j := hold(t, hydra, pair, fmt.Sprintf("FARSIDE_PORTS=%d-%d", low, low+99), "FARSIDE_CARRIER="+carrier, "UCX_TLS=tcp", "FI_PROVIDER=tcp", "FARSIDE_NETWORK=eth0")
			ports := slices.DeleteFunc(j.sockets(pair, 1, "--listening"), func(line string) bool { return strings.Contains(line, "hydra") })
			inRange := regexp.MustCompile(`:` + strconv.Itoa(low/100) + `\d\d `)
			if len(ports) == 0 || len(inRange.FindAllString(strings.Join(ports, ""), -1)) != len(ports) {
				t.Errorf("want only ports from %d to %d, got %q", low, low+99, ports)
			}
			j.release()
		})
	}
}

func TestFailureToStartIsSaidOnce(t *testing.T) {
	t.Parallel()
	inGo, inC := []string{goProgram(t), "report"}, []string{cProgram(t), "init", "report", "finalize"}
	for _, c := range []struct {
		launcher
		where         layout
		program       []string
		command, want string
	}{
		{hydra, block, inC, "export FARSIDE_CARRIER=libfabric FI_PROVIDER=absent", "PE 0: FARSIDE_CARRIER=libfabric: "},
		{srun, block, inGo, "[ $rank = 3 ] && export FARSIDE_PORTS=20:29", `PE 3: FARSIDE_PORTS="20:29": want LOW-HIGH`},
		{mpirun, block, inGo, "[ $rank = 1 ] && export FARSIDE_ENCRYPT=off", "PE 0: FARSIDE_ENCRYPT differs on "},
		{srun, oneHost, inGo, "export FARSIDE_TRACE=/absent/out.json", "/absent/out"},
		// Slurm ends nobody, so the host that could start must learn of the other's failure.
		{srun, block, inGo, "[ $rank = 2 ] && export FARSIDE_TRACE=/absent/out.json", "/absent/out.pe2"},
		{srun, block, inC, "[ $rank = 0 ] && export FARSIDE_TRACE=/absent/out.json", "/absent/out"},
	} {
		r := c.run(t, c.where, afterRank(c.command+"; exec", c.program...)...)
		if r.Status == 0 || strings.Count(r.Stderr, "shmem: ") != 1 || !strings.Contains(r.Stderr, c.want) || strings.Contains(r.Stdout, " with [") {
			t.Errorf("want a failure with the one line %q, got %v", c.want, r)
		}
	}
}

func TestJobCountsTheCPUsThatItMayUse(t *testing.T) {
	allowed := strings.Fields(testjob.Do(t, "sh", "-c", `for cpu in $(seq 0 1023); do taskset -c $cpu echo $cpu 2>/dev/null && [ $((found += 1)) = 2 ] && break; done; true`))
	if len(allowed) < 2 {
		testjob.Missing(t, "a second CPU")
	}
	program := testjob.Build(t, "./cores")
	_, err := os.Stat("/proc/self/autogroup")
	hasAutogroups := err == nil // then Hydra gives each PE its own
	underEach(t, func(t *testing.T, l launcher) {
		for _, c := range []struct {
			where     layout
			cpus      string // of the even and the odd PEs
			isCrowded bool
		}{
			{onAlpha(2), allowed[0] + " " + allowed[0], true},
			{onAlpha(2), allowed[0] + " " + allowed[1], false},
			{block, allowed[1] + " " + allowed[1], true},
			{block, allowed[0] + " " + allowed[1], false},
		} {
			even, odd, _ := strings.Cut(c.cpus, " ")
			bound := afterRank(fmt.Sprintf("exec taskset -c $((rank %% 2 ? %s : %s))", odd, even), program)
			want := []string{fmt.Sprint("crowded: ", c.isCrowded), fmt.Sprint("hands over: ", c.isCrowded && hasAutogroups && l.id == hydra.id)}
			wantLines(t, l.run(t, c.where, bound...).Output(t), slices.Repeat(want, c.where.size()))
		}
	})
}
