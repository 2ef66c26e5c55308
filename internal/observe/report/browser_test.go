package report_test

import (
	"context"
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/farside/farside/internal/tools/testjob"
)

// visit points at two cells, and notes in the page what a reader would see.
const visit = `<script>
const canvas = document.getElementById("bytes"), box = canvas.getBoundingClientRect(), zoom = box.width / (left + square);
const seen = [[200, 3], [3, 200]].map(([from, to]) => {
  const x = left + (to + 0.5) * cell, y = above + (from + 0.5) * cell, density = canvas.width / (left + square);
  canvas.dispatchEvent(new PointerEvent("pointermove", { clientX: box.x + x * zoom, clientY: box.y + y * zoom }));
  return document.querySelector("output").textContent + " in " + canvas.getContext("2d").getImageData(x * density, y * density, 1, 1).data;
});
const root = document.documentElement;
document.body.append("seen: " + seen.join("; ") + "; fits: " + (root.scrollWidth <= root.clientWidth));
</script>`

func TestPageWorksInChromium(t *testing.T) {
	if testing.Short() {
		t.Skip("starts a browser")
	}
	testjob.Need(t, "chromium")
	const name = `</script><img src=x onerror="document.body.remove()">`
	_, page := show(t, list(put(name, 200, 3, 4096), put("p", 255, 0, 8)), named(name).trace(0, 2))
	folder := t.TempDir()
	file := filepath.Join(folder, "page.html")
	if err := os.WriteFile(file, []byte(page+visit), 0o666); err != nil {
		t.Fatal(err)
	}
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update",
		"--disable-sync", "--user-data-dir=" + folder, "--window-size=1280,1000", "--dump-dom", "file://" + file,
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, "chromium", args...)
	cmd.WaitDelay = 10 * time.Second
	output, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	dom := string(output)
	if strings.Contains(dom, "<img") || !strings.Contains(html.UnescapeString(dom), name) {
		t.Error("the name of a call, a function or a file did not stay text")
	}
	if want := "seen: PE 200 → PE 3: 4,096 bytes in 12,22,75,255; PE 3 → PE 200: 0 bytes in 243,244,247,255; fits: true"; !strings.Contains(dom, want) {
		t.Errorf("want %s, got %s", want, dom[max(0, len(dom)-300):])
	}
}
