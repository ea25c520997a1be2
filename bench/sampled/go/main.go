// Passes files to the function process, and prints a checksum of what that writes.
//
//	PROGRAM [-cpuprofile FILE] FILE...
package main

import (
	"flag"
	"fmt"
	"hash/crc32"
	"log"
	"os"
	"runtime/pprof"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func main() {
	profile := flag.String("cpuprofile", "", "where to write Go's own profile")
	flag.Parse()
	if *profile != "" {
		file, err := os.Create(*profile)
		check(err)
		check(pprof.StartCPUProfile(file))
		defer pprof.StopCPUProfile()
	}
	sum := crc32.NewIEEE()
	for _, path := range flag.Args() {
		text, err := os.ReadFile(path)
		check(err)
		check(process(text, sum))
	}
	fmt.Println(sum.Sum32())
}
