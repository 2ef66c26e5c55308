package main

import (
	"image"
	"image/color"
	"image/png"
	"math"
	"os"
)

// initial returns a cell's temperature at the start: a ring, a disc and a bar on a lukewarm plate.
func initial(x, y, width, height int) float64 {
	unit := float64(min(width, height))
	u, v := float64(x-width/2)/unit, float64(y-height/2)/unit
	switch {
	case math.Abs(math.Hypot(u+0.28, v)-0.26) < 0.06:
		return 1
	case math.Hypot(u-0.42, v+0.17) < 0.15:
		return 1
	case math.Abs(u-0.36) < 0.26 && math.Abs(v-0.26) < 0.04:
		return 1
	}
	return 0.05
}

// shade turns a temperature from 0 to 1 into an index of the palette.
func shade(temperature float64) uint8 { return uint8(math.Round(255 * temperature)) }

// palette runs from black through purple, red and yellow to white.
func palette() (colors color.Palette) {
	ramp := func(i, from, to int) uint8 { return uint8(min(max(255*(i-from)/(to-from), 0), 255)) }
	for i := range 256 {
		blue := min(ramp(i, 0, 80), ramp(i, 130, -50)) + ramp(i, 190, 255)
		colors = append(colors, color.RGBA{R: ramp(i, 0, 130), G: ramp(i, 80, 220), B: blue, A: 255})
	}
	return colors
}

func writePNG(path string, pixels []uint8, width, height int) error {
	f, err := os.Create(path)
	if err != nil {
		return err
	}
	picture := &image.Paletted{Pix: pixels, Stride: width, Rect: image.Rect(0, 0, width, height), Palette: palette()}
	if err := png.Encode(f, picture); err != nil {
		_ = f.Close()
		return err
	}
	return f.Close()
}
