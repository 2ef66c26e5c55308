package gen

import (
	"io/fs"
	"os"
	"path/filepath"
)

// Committed returns the generated files that are kept in the repository, by their paths there:
// the public headers, and the one header that go build needs.
func Committed() map[string]string {
	return map[string]string{
		"capi/include/shmem.h":             mainHeader(),
		"capi/include/pshmem.h":            profilingHeader(),
		"capi/include/upc_types.h":         upcHeader("upc_types.h"),
		"capi/include/upc_atomic.h":        upcHeader("upc_atomic.h"),
		"capi/src/base/layout_generated.h": layoutHeader(),
	}
}

// Built returns the files that make generates, by their paths in build/generated.
func Built() map[string]string {
	files := map[string]string{
		"capi/upc_generated.h":       upcHeader("upc_generated.h"),
		"capi/allocator_generated.h": allocatorHeader(),
		"capi/folds_generated.h":     foldsHeader(),
		"capi/checked_generated.h":   checkedHeader(),
		"include/shmemx_inline.h":    inlineHeader(),
		"probes/openshmem.desc":      openSHMEMDescriptor(),
		"probes/jni.desc":            jniDescriptor(),
	}
	addEntryPoints(files)
	addJava(files)
	return files
}

// Write puts files below a folder. One that has the right text keeps its time, so make rebuilds nothing for it.
func Write(folder string, files map[string]string) error {
	for name, text := range files {
		path := filepath.Join(folder, name)
		if old, err := os.ReadFile(path); err == nil && string(old) == text {
			continue
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// Prune removes what an earlier version left below a folder, which make would go on compiling.
func Prune(folder string, files map[string]string) error {
	return fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		if _, current := files[name]; err != nil || current || entry.IsDir() {
			return err
		}
		return os.Remove(filepath.Join(folder, name))
	})
}
