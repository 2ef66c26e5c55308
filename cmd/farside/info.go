package main

import (
	"cmp"
	"fmt"
	"runtime"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/sys/cpu"

	"github.com/farside/farside/internal/base/env"
	"github.com/farside/farside/internal/base/folds"
	"github.com/farside/farside/internal/base/sys"
)

const infoFormat = `Farside       %s
OpenSHMEM     1.6
Built with    %s for %s/%s
Cores         %d
Memory        %.1f GiB
CPU features  %s
Kernels       %s

%s`

func newInfoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "info",
		Short: "Show the version, this machine's resources and the settings",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprintf(cmd.OutOrStdout(), infoFormat,
				env.Version(), runtime.Version(), runtime.GOOS, runtime.GOARCH,
				sys.Cores(), float64(sys.Limit())/(1<<30), cpuFeatures(), folds.Name(), env.Describe())
			return err
		},
	}
}

// cpuFeatures lists the features that bear on copies, atomics and reductions.
func cpuFeatures() string {
	var names []string
	for _, feature := range []struct {
		name      string
		isPresent bool
	}{
		{"sse4.2", cpu.X86.HasSSE42},
		{"avx", cpu.X86.HasAVX},
		{"avx2", cpu.X86.HasAVX2},
		{"avx512f", cpu.X86.HasAVX512F},
		{"erms", cpu.X86.HasERMS},
		{"neon", cpu.ARM64.HasASIMD},
		{"lse", cpu.ARM64.HasATOMICS},
		{"sve", cpu.ARM64.HasSVE},
	} {
		if feature.isPresent {
			names = append(names, feature.name)
		}
	}
	return cmp.Or(strings.Join(names, " "), "none")
}
