package fileset

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"syscall"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/farside/farside/internal/base/sys"
)

func isGlob(path string) bool { return strings.ContainsAny(path, `*?[{\`) }

// A glob is matched one name at a time. The library's own walk would go round loops of links,
// enter folders that start with '_', and take "run[1]" for a pattern even where a folder has that name.
type glob struct {
	pattern string
	matches []string
	visited map[visit]bool
}

type visit struct {
	folder    sys.FileID
	partsLeft int
}

// expand returns the paths that match a pattern, or an error if there are none.
func expand(pattern string) ([]string, error) {
	g := glob{pattern: pattern, visited: map[visit]bool{}}
	relative := strings.TrimLeft(pattern, "/")
	if err := g.search(strings.TrimSuffix(pattern, relative), strings.Split(relative, "/")); err != nil {
		return nil, err
	}
	if len(g.matches) == 0 {
		return nil, fmt.Errorf("nothing matches %s: %w", pattern, syscall.ENOENT)
	}
	return g.matches, nil
}

// search adds the matches of the pattern's remaining parts below a path.
func (g *glob) search(path string, parts []string) error {
	if len(parts) == 0 {
		g.matches = append(g.matches, cmp.Or(path, "."))
		return nil
	}
	info, err := follow(cmp.Or(path, "."))
	if err != nil {
		return err
	}
	here := visit{sys.IDOf(info), len(parts)}
	if !info.IsDir() || g.visited[here] {
		return nil
	}
	g.visited[here] = true
	part, rest := parts[0], parts[1:]
	if part == "**" {
		if err := g.search(path, rest); err != nil {
			return err
		}
		return g.searchEntries(path, "*", parts)
	}
	_, err = os.Lstat(cmp.Or(join(path, part), "."))
	switch {
	case err == nil:
		return g.search(join(path, part), rest)
	case isGlob(part):
		return g.searchEntries(path, part, rest)
	case errors.Is(err, fs.ErrNotExist):
		return nil
	}
	return err
}

// searchEntries goes on from those entries of a folder that match a part.
func (g *glob) searchEntries(folder, part string, rest []string) error {
	if !doublestar.ValidatePattern(part) {
		return fmt.Errorf("%s names no file, and is not a well-formed glob, whose brackets and braces close before the next /: %w", g.pattern, syscall.ENOENT)
	}
	entries, err := os.ReadDir(cmp.Or(folder, "."))
	if err != nil {
		return err
	}
	for _, entry := range entries {
		name := entry.Name()
		if len(rest) > 0 && entry.Type().IsRegular() || isHidden(name) && !startsWith(part, name[:1]) || !doublestar.MatchUnvalidated(part, name) {
			continue
		}
		if err := g.search(join(folder, name), rest); err != nil {
			return err
		}
	}
	return nil
}

// startsWith reports whether a part, or one of the choices that it opens with, spells out a first letter.
func startsWith(part, letter string) bool {
	choices, isChoice := strings.CutPrefix(part, "{")
	choices, _, _ = strings.Cut(choices, "}")
	return strings.HasPrefix(choices, letter) || isChoice && strings.Contains(choices, ","+letter)
}
