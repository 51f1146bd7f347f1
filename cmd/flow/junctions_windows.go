// npm, pnpm and flow itself link folders with junctions. This makes Go take those for links, as it did before 1.23.
//
//go:debug winsymlink=0

package main
