package launch_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/farside/farside/internal/launch"
)

func TestFormsOfHosts(t *testing.T) {
	for list, want := range map[string]string{
		"a,me@b.example:2,a":                         "a:2,me@b.example:2",
		"2001:db8::1,[2001:db8::1]:2,[fe80::1%eth0]": "[2001:db8::1]:3,[fe80::1%eth0]:1",
		"::1,[::1]:2":                                "localhost:3",
		"[2001:db8::1]2":                             "",
		"[fe80::1%$(x)]":                             "",
		"[-oOption]":                                 "",
	} {
		var hosts launch.Hosts
		if err := hosts.Set(list); hosts.String() != want || (err == nil) != (want != "") {
			t.Errorf("%s: got %q and %v, want %q", list, &hosts, err, want)
		}
	}
}

func FuzzHosts(f *testing.F) {
	f.Add("a:2,[2001:db8::1]:3,::1,me@b")
	f.Fuzz(func(t *testing.T, list string) {
		var hosts, again launch.Hosts
		if hosts.Set(list) != nil || slices.ContainsFunc(hosts, func(h launch.Host) bool { return h.Slots > 65535 }) {
			return
		}
		if err := again.Set(hosts.String()); err != nil || !slices.Equal(hosts, again) {
			t.Errorf("%q gives %v, which reads back as %v, %v", list, hosts, again, err)
		}
		if slices.ContainsFunc(hosts, func(h launch.Host) bool { return h.Name[0] == '-' || strings.ContainsAny(h.Name, " \n$;'") }) {
			t.Errorf("%q gives a name that ssh could misread: %v", list, hosts)
		}
	})
}
