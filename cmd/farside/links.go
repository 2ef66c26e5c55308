package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// What GCC, Clang and their Fortran compilers make of their arguments.
var (
	stopsBeforeLinking = strings.Fields("-c -E -S -M -MM -r -fsyntax-only --compile --preprocess --assemble --version --help")
	takesNextArgument  = strings.Fields(`-o -I -L -D -U -B -T -e -u -z -MF -MT -MQ -MJ -include -imacros -isystem -iquote
		-idirafter -iprefix -isysroot -iwithprefix --sysroot --param -target -mllvm -dumpbase -dumpdir -aux-info
		-Xassembler -Xpreprocessor -Xclang -J -fintrinsic-modules-path -module-dir`)
	headerExtensions = strings.Fields(".h .hh .H .hp .hxx .hpp .HPP .h++ .tcc")
)

// links reports whether a compiler given args would link a program or a shared library.
func links(args []string) bool {
	args = withResponseFiles(args)
	hasInput, language := false, "none"
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case slices.Contains(stopsBeforeLinking, arg):
			return false
		case slices.Contains(takesNextArgument, arg):
			i++
		case arg == "-Xlinker" || arg == "-l":
			hasInput = true
			i++
		case arg == "-x" && i+1 < len(args):
			i++
			language = args[i]
		case strings.HasPrefix(arg, "-x"):
			language = arg[2:]
		case strings.HasPrefix(arg, "-l") || strings.HasPrefix(arg, "-Wl,"):
			hasInput = true
		case arg == "-" || !strings.HasPrefix(arg, "-"):
			hasInput = hasInput || !isHeader(arg, language)
		}
	}
	return hasInput
}

// isHeader reports whether a file would be precompiled, and not linked.
func isHeader(file, language string) bool {
	if language == "none" {
		return slices.Contains(headerExtensions, filepath.Ext(file))
	}
	return strings.HasSuffix(language, "-header")
}

// withResponseFiles replaces each @file by its words. Quoting is ignored, as only options matter here.
func withResponseFiles(args []string) (all []string) {
	for _, arg := range args {
		words := []string{arg}
		if file, ok := strings.CutPrefix(arg, "@"); ok {
			// A pipe can be read only once, and that is for the compiler.
			if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() {
				text, _ := os.ReadFile(file) // the compiler will complain
				words = strings.Fields(strings.NewReplacer(`"`, "", "'", "").Replace(string(text)))
			}
		}
		all = append(all, words...)
	}
	return all
}
