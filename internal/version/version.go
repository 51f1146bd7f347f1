// Package version says which flow this is.
package version

import "runtime/debug"

// release is set by the linker for a release build.
var release string

// String is the release, or else the module version that Go recorded, or else "devel".
func String() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
