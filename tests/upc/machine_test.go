package upc_test

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var (
	instruction = regexp.MustCompile(`^\t0x\w+ \d+ \(.*?\)\t(.*)`)
	// ordering matches the instructions that order memory, and calls, which may hide some.
	ordering = regexp.MustCompile(`^(LOCK|XCHG\w+ \w+, \(|[LMS]FENCE|DMB \S+|LDAR\w*|STLR\w*|LDAXR\w*|STLXR\w*|(SWP|CAS|LDADD|LDOR)AL\w|CALL \S+|MOVQ \$7\d)`)
	calleeOf = regexp.MustCompile(`CALL [^[]*\.(\w+)[[(].*`)
)

// orderings compiles the packages, and lists the ordering instructions of each function.
func orderings(t *testing.T, arch string, packages ...string) map[string]string {
	cmd := exec.CommandContext(t.Context(), "go", append([]string{"build", "-gcflags=-S", "-asmflags=-S"}, packages...)...)
	cmd.Env = append(cmd.Environ(), "GOARCH="+arch, "GOARM64=v8.0")
	listing, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, listing)
	}
	functions, name := map[string]string{}, ""
	for line := range strings.Lines(string(listing)) {
		if symbol, _, found := strings.Cut(line, " STEXT"); found {
			name = filepath.Base(symbol)
			functions[name] = ""
		} else if parts := instruction.FindStringSubmatch(line); parts != nil && !strings.Contains(line, "morestack") {
			if found := ordering.FindString(strings.ReplaceAll(parts[1], "\t", " ")); found != "" {
				found, _, _ = strings.Cut(calleeOf.ReplaceAllString(found, "$1()"), ",")
				functions[name] = strings.TrimSpace(functions[name] + " " + found)
			}
		}
	}
	return functions
}

// Emulation hides weak ordering, and no litmus test shows that a mode costs too much.
func TestEachModeTakesItsInstructions(t *testing.T) {
	t.Parallel()
	packages := []string{"./testdata/probe", "../../internal/base/atom", "../../internal/base/mem"}
	got := [2]map[string]string{orderings(t, "amd64", packages...), orderings(t, "arm64", packages...)}
	const exchange = `XCHG. \w+`
	for name, want := range map[string][2]string{
		"probe.LoadOpaque":         {``, `peek\(\)`},
		"probe.LoadAcquire":        {``, `LDAR`},
		"probe.LoadVolatile":       {``, `LDARW`},
		"probe.LoadAcquire8":       {``, `asmLoad\(\)`},
		"probe.StoreOpaque":        {``, `poke\(\)`},
		"probe.StoreRelease":       {``, `STLR`},
		"probe.StoreRelease16":     {``, `storeNarrow\(\)`},
		"atom.storeNarrow":         {`asmStore\(\)`, `asmStore\(\)`},
		"probe.StoreVolatile":      {exchange, `STLRW`},
		"probe.Swap":               {exchange, `SWPALD LDAXR STLXR`},
		"probe.CompareAndSet":      {`LOCK`, `CASALD LDAXR STLXR`},
		"probe.CompareAndExchange": {`LOCK`, `CASALD LDAXR STLXR LDAR`},
		"probe.FetchAdd":           {`LOCK`, `LDADDALD LDAXR STLXR`},
		"probe.FetchAddFloat":      {`LOCK`, `LDARW CASALW LDAXRW STLXRW`},
		"probe.FetchOr":            {`LOCK`, `LDORALW LDAXRW STLXRW`},
		"probe.FetchXor":           {`LOCK`, `LDAR CASALD LDAXR STLXR`},
		"probe.FullFence":          {`LOCK`, `FullFence\(\)`},
		"probe.AcquireFence":       {``, `AcquireFence\(\)`},
		"probe.ReleaseFence":       {``, `FullFence\(\)`},
		"probe.StoreStoreFence":    {``, `StoreFence\(\)`},
		"probe.Overwrite":          {`MOVQ \$71 MOVQ \$72 MOVQ \$73`, `STLR STLR STLR`},
		"probe.RemoteLoad":         {`fetch\(\)`, `LDAR fetch\(\)`},
		"probe.RemoteStoreRelease": {`wake\(\) sendIn\(\).*`, `STLR LDARW wake\(\) sendIn\(\).*`},
		"atom.asmLoad":             {``, `LDARB LDARH`},
		"atom.asmStore":            {exchange + ` ` + exchange, `STLRB STLRH`},
		"atom.asmSwap":             {exchange + ` ` + exchange, `LDAXRB STLXRB LDAXRH STLXRH`},
		"atom.asmAdd":              {`LOCK LOCK`, `LDAXRB STLXRB LDAXRH STLXRH`},
		"atom.asmExchange":         {`LOCK LOCK`, `LDAXRB STLXRB LDAXRH STLXRH`},
		"atom.AcquireFence":        {``, `DMB \$9`},
		"atom.FullFence":           {`LOCK`, `DMB \$11`},
		"atom.StoreFence":          {``, `DMB \$10`},
	} {
		for i, arch := range []string{"amd64", "arm64"} {
			if code, found := got[i][name]; !found || !regexp.MustCompile("^"+want[i]+"$").MatchString(code) {
				t.Errorf("%s on %s: got %q (found: %v), want %q", name, arch, code, found, want[i])
			}
		}
	}
}
