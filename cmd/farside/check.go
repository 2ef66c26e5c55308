package main

import (
	"errors"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Both compilers would expand small copies with no hook. An inlined call would only have its own loads hooked.
const checkFlags = "-DSHMEMX_NO_INLINE -U_FORTIFY_SOURCE -fno-lto -fno-builtin-memcpy -fno-builtin-memmove -fno-builtin-memset -fno-builtin-memcmp -fno-builtin-strcpy -fno-builtin-strncpy"

// The hooks must tell volatile accesses from others. Each compiler also has optimisations that add loads, hide wide ones, or merge the calls of two lines.
const (
	checkFlagsOfGCC   = "--param=tsan-distinguish-volatile=1 -fno-tree-loop-im -fno-crossjumping -fno-tree-tail-merge -fno-ipa-icf -Wno-tsan"
	checkFlagsOfClang = "-fsanitize=thread -fno-sanitize-link-runtime -mllvm -tsan-distinguish-volatile -fno-vectorize -fno-slp-vectorize " +
		"-mllvm -simplifycfg-sink-common=false -mllvm -simplifycfg-hoist-common=false -mllvm -enable-tail-merge=false " +
		"-grecord-command-line -Wno-unused-command-line-argument"
)

// The linker takes these hooks even if no object before them asks. Annotations are often weak references, and the compiler's own static libraries come last.
const neededHooks = "-Wl,-u,farside_check_start,-u,__tsan_acquire,-u,AnnotateHappensBefore,-u,__wrap_memcpy,-u,__wrap_abort"

var otherSanitizer = regexp.MustCompile(`^-fsanitize=(.*,)?(thread|address|memory|leak)(,|$)`)

// cutCheck takes --check out of args. If it was there, the installation's flags then build a checked program.
func (tree *installation) cutCheck(compiler, args []string) (rest []string, err error) {
	if rest = slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return arg == "--check" }); len(rest) == len(args) {
		return args, nil
	}
	for _, arg := range withResponseFiles(rest) {
		if found := otherSanitizer.FindStringSubmatch(arg); found != nil {
			return nil, errors.New("--check cannot be combined with -fsanitize=" + found[2] + "; make a build for each")
		}
	}
	folder := filepath.Join(tree.libraries, "farside")
	flags := append(strings.Fields(checkFlagsOfGCC), "-specs="+filepath.Join(folder, "check.specs"))
	if version, _ := exec.Command(compiler[0], append(compiler[1:], "--version")...).Output(); strings.Contains(string(version), "clang") { // a failure shows when it compiles
		flags = strings.Fields(checkFlagsOfClang)
	}
	tree.checkFlags = append(flags, strings.Fields(checkFlags)...)
	needed := neededHooks
	if slices.Contains(withResponseFiles(rest), "-static-libstdc++") && strings.Contains(strings.Join(compiler, " "), "++") {
		needed += ",-u,__wrap___cxa_guard_acquire"
	}
	tree.checkLinkFlags = []string{"--for-linker=@" + filepath.Join(folder, "check.wraps"), needed, "-l:libfarside-check.a", "-ldl"}
	return append([]string{"-g"}, rest...), nil
}
