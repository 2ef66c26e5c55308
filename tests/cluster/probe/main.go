// Probe prints what the launcher says, with none of the runtime in between.
package main

import (
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/farside/farside/internal/boot/pmi"
)

func check[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func cardOf(rank int) string {
	return (fmt.Sprint(rank) + strings.Repeat("-_Az", pmi.MaxCard))[:pmi.MaxCard]
}

func main() {
	log.SetFlags(0)
	launcher := check(pmi.Detect())
	if launcher == nil {
		fmt.Println("no launcher")
		return
	}
	neighbours := check(launcher.Neighbours())
	check(0, launcher.Exchange(cardOf(launcher.Rank())))
	for rank := range launcher.Size() {
		if card := check(launcher.Card(rank)); card != cardOf(rank) {
			log.Fatalf("PE %d's card came as %q", rank, card)
		}
	}
	fmt.Printf("%s: %d of %d on %s with %v\n", launcher.Name(), launcher.Rank(), launcher.Size(), check(os.Hostname()), neighbours)
	check(0, launcher.Finalize())
}
