package main

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"testing"

	"github.com/farside/farside/internal/tools/testjob"
)

func TestMain(m *testing.M) { testjob.Main(m) }

func serialPixels(width, height, steps int) (pixels []uint8) {
	plate := make([]float64, width*height)
	for i := range plate {
		plate[i] = initial(i%width, i/width, width, height)
	}
	at := func(x, y int) float64 {
		if x < 0 || x >= width || y < 0 || y >= height {
			return 0
		}
		return plate[y*width+x]
	}
	for range steps {
		next := make([]float64, len(plate))
		for i := range next {
			x, y := i%width, i/width
			next[i] = (at(x, y-1) + at(x, y+1) + at(x-1, y) + at(x, y) + at(x+1, y)) * 0.2
		}
		plate = next
	}
	for _, temperature := range plate {
		pixels = append(pixels, shade(temperature))
	}
	return pixels
}

func TestSamePictureOnAnyPECount(t *testing.T) {
	for _, c := range []struct{ width, height, steps int }{{97, 61, 201}, {20, 5, 4}, {1, 1, 1}, {16, 16, 0}} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			draw := func(n int) []byte {
				path := filepath.Join(t.TempDir(), "heat.png")
				testjob.Run(t, n, testjob.Build(t, "."), "-o", path,
					fmt.Sprint("-width=", c.width), fmt.Sprint("-height=", c.height), fmt.Sprint("-steps=", c.steps)).Output(t)
				file, err := os.ReadFile(path)
				if err != nil {
					t.Fatal(err)
				}
				return file
			}
			want := draw(1)
			picture, err := png.Decode(bytes.NewReader(want))
			if err != nil {
				t.Fatal(err)
			}
			if !bytes.Equal(picture.(*image.Paletted).Pix, serialPixels(c.width, c.height, c.steps)) {
				t.Error("the picture differs from a serial simulation")
			}
			for _, n := range []int{2, 3, 8} {
				if !bytes.Equal(draw(n), want) {
					t.Errorf("%d PEs wrote a different file than one PE", n)
				}
			}
		})
	}
}

func TestBadInput(t *testing.T) {
	program := testjob.Build(t, ".")
	for _, arg := range []string{"-width=0", "-steps=-1", "-what", "extra"} {
		testjob.Run(t, 3, program, arg).WantFailure(t, `shmem: PE \d: usage: heat .*`)
	}
	testjob.Run(t, 3, program, "-steps=0", "-o", t.TempDir()).WantFailure(t, `shmem: PE 0: open .*: is a directory`)
}
