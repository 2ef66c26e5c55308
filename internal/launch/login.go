package launch

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/launch/hub"
)

// sshOptions keep ssh from asking questions, from outliving the job, and from waiting for a host that has gone.
var sshOptions = []string{
	"-oBatchMode=yes", "-oRequestTTY=no", "-oControlMaster=no", "-oClearAllForwardings=yes", "-oForwardX11=no", "-oRemoteCommand=none",
	"-oConnectTimeout=20", "-oServerAliveInterval=5", "-oServerAliveCountMax=4",
}

const (
	wantsCopy = "farside-wants-a-copy"
	sshFailed = 255 // the status with which ssh says that it ran nothing
)

// bootstrap starts the agent. It is the only command that ssh is given, so nothing of the user's passes through a shell.
// It uses this very file if the host has it at the same path, or else reads a copy into a file with no name.
// It finds out whether a folder lets programs run by running an empty one.
// Any login shell must pass it on within single quotes, so it has none of those, and no backslash, "!" or newline.
var bootstrap = strings.ReplaceAll(`read -r system; read -r stamp; read -r path;
[ "$(uname -sm)" = "$system" ] || { echo "farside: the host runs $(uname -sm), and the launcher $system" >&2; exit 126; };
for d in "${TMPDIR:-/tmp}" /var/tmp /dev/shm "$HOME" ""; do
[ $(($(stat -fc "%a*%S/1048576" "$d" 2>/dev/null) +0)) -ge 48 ] && f=$(mktemp "$d/farside-XXXXXXXX" 2>/dev/null) || continue;
chmod 700 "$f"; "$f" 2>/dev/null && exec 8>"$f" 9<"$f" && rm -f "$f" && break; rm -f "$f"; done;
if [ "$(stat -Lc "%s %Y %u" "$path" 2>/dev/null)" = "$stamp" ] && [ -x "$path" ]; then :;
elif [ "$d" ]; then path=/proc/self/fd/9; echo; echo `+wantsCopy+`;
head -c "${stamp%% *}" >&8 || { echo "farside: cannot copy farside into $d" >&2; exit 126; };
else echo "farside: none of TMPDIR, /var/tmp, /dev/shm and HOME has 48 MiB free and lets a program run" >&2; exit 126; fi;
exec 8>&-; exec "$path" `+agentName+` "${d:-/tmp}"`, "\n", " ")

var errNoLogin = errors.New("cannot log in")

// A login is the ssh process that leads to one host's agent. On this host it is the agent itself.
type login struct {
	host     string
	route    route // zero on this host
	cmd      *exec.Cmd
	to, from *os.File
	said     strings.Builder // on standard error
	exited   <-chan struct{}
	hasAgent atomic.Bool

	stdout, stderr *os.File // where the node's output goes; the same, if both are one file
	relaying       sync.WaitGroup
}

// startLogin must be called from the keeper's own thread, which the parent-death signal follows.
func startLogin(host string, r route, node int, out *output) (l *login, err error) {
	l = &login{host: host, cmd: exec.Command("/proc/self/exe", agentName, os.TempDir())}
	l.cmd.Args[0] = "farside"
	if !isThisHost(host) {
		l.route, l.cmd = r, exec.Command(r.Command, slices.Concat(sshOptions, []string{host, "sh -c '" + bootstrap + "'"})...)
	}
	defer func() {
		if err != nil {
			err = fmt.Errorf("cannot start the login to %s: %w", host, err)
		}
	}()
	stdout, stderr, err := out.connect(node, nil)
	if err != nil {
		return nil, err
	}
	l.stdout = os.NewFile(uintptr(stdout), "stdout")
	l.stderr = l.stdout
	if stderr != stdout {
		l.stderr = os.NewFile(uintptr(stderr), "stderr")
	}
	theirInput, to, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirInput.Close()
	from, theirOutput, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirOutput.Close()
	l.to, l.from, l.cmd.Stdin, l.cmd.Stdout, l.cmd.Stderr, l.cmd.WaitDelay = to, from, theirInput, theirOutput, &l.said, abandonedOutput
	l.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Pdeathsig: unix.SIGKILL} // the terminal's signals are not for ssh
	if err := l.cmd.Start(); err != nil {
		return nil, err
	}
	l.exited = inBackground(func() { _ = l.cmd.Wait() })
	l.relaying.Add(1)
	return l, nil
}

// bringUp starts the node, and relays its input and output from then on.
func (l *login) bringUp(o order, deadline time.Time, stdin io.Reader) (hub.Caller, error) {
	defer l.relaying.Done()
	from := bufio.NewReader(l.from)
	if err := l.startAgent(from); err != nil {
		return hub.Caller{}, l.explain(err)
	}
	l.hasAgent.Store(true)
	s, err := openStreams(from, l.to)
	if err != nil {
		return hub.Caller{}, l.explain(err)
	}
	l.relaying.Go(func() { _, _ = io.Copy(l.stdout, s.stdout) })
	l.relaying.Go(func() { _, _ = io.Copy(l.stderr, s.stderr) })
	o.Plan.Terms = o.Plan.Until(deadline)
	if err := o.send(s.setup); err != nil {
		return hub.Caller{}, l.explain(err)
	}
	go copyAndClose(s.stdin, stdin)
	c, ok := hub.NewLink(s.hub).Greet()
	if !ok {
		return c, l.explain(io.EOF)
	}
	return c, nil
}

// startAgent plays the other part of the bootstrap. A login script may print anything before that starts.
func (l *login) startAgent(from *bufio.Reader) error {
	self, err := os.Open("/proc/self/exe")
	if err != nil {
		return err
	}
	defer self.Close()
	info, err := self.Stat()
	if err != nil {
		return err
	}
	if l.route.Launcher == SSH {
		var name unix.Utsname
		_ = unix.Uname(&name) // fails only for a bad pointer
		path, _ := os.Executable()
		path, _, _ = strings.Cut(path, "\n")
		s := stampOf(info)
		_, _ = fmt.Fprintf(l.to, "Linux %s\n%d %d %d\n%s\n", unix.ByteSliceToString(name.Machine[:]), s.Size, info.ModTime().Unix(), s.Owner, path)
	}
	for {
		switch line, err := from.ReadString('\n'); {
		case err != nil:
			return err
		case line == agentIsReady+"\n":
			return nil
		case line == wantsCopy+"\n":
			if _, err := io.Copy(l.to, self); err != nil {
				return err
			}
		}
	}
}

// explain gives the reason why a login broke off, which is the last that ssh or the agent has said.
func (l *login) explain(cause error) error {
	l.hangUp()
	lines := strings.FieldsFunc(l.said.String(), func(r rune) bool { return r == '\r' || r == '\n' })
	last, status := "", l.cmd.ProcessState.ExitCode()
	if len(lines) > 0 {
		last = lines[len(lines)-1]
	}
	if own, isOwn := strings.CutPrefix(last, "farside: "); isOwn {
		return failf(max(status, StatusFailure), "%s (on %s)", own, l.host)
	}
	if status != sshFailed {
		if errors.Is(cause, io.EOF) {
			cause = fmt.Errorf("its login ended with %v", l.cmd.ProcessState)
		}
		return fmt.Errorf("cannot start Farside on %s: %s", l.host, cmp.Or(last, cause.Error()))
	}
	remarks := ""
	if strings.Contains(last, "Permission denied") || strings.Contains(last, "Host key verification") {
		remarks = fmt.Sprintf(`; "ssh %s true" must work with no questions`, l.host)
	}
	if l.route.Reason != "" {
		remarks += " (ssh is used as " + l.route.Reason + ")"
	}
	return fmt.Errorf("%w to %s: %s%s", errNoLogin, l.host, strings.TrimSuffix(cmp.Or(last, "ssh has failed"), "."), remarks)
}

// hangUp returns when the process is gone. An agent takes the end of its input as the order to clean up.
func (l *login) hangUp() {
	_, _ = l.to.Close(), l.from.Close()
	if !isDoneWithin(l.exited, logoutTime) {
		_ = l.cmd.Process.Kill()
		<-l.exited
	}
}

func (l *login) end() {
	if !l.hasAgent.Load() { // so nothing on the host has a name yet
		_ = l.cmd.Process.Kill()
	}
	l.hangUp()
	_, _ = l.stdout.Close(), l.stderr.Close()
}
