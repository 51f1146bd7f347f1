package statedir

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
)

// Caches says where the tools that run in a repository's work trees keep the caches that flow gives them.
type Caches struct {
	// Stored and Confined each hold a folder for each work tree. Confined is for commands that cannot write to the store.
	Stored, Confined string
	// Lock is shared by the commands that are running.
	Lock string
}

// CachesOf takes a store's folder.
func CachesOf(store string) Caches {
	caches := Caches{Stored: filepath.Join(store, "caches"), Lock: filepath.Join(store, "caches.lock")}
	caches.Confined = caches.Stored
	if user, err := os.UserCacheDir(); err == nil {
		caches.Confined = filepath.Join(user, "flow", "caches", digest(store))
	}
	return caches
}

// For is one work tree's folder.
func (c Caches) For(workTree string, confined bool) string {
	if confined {
		return filepath.Join(c.Confined, digest(workTree))
	}
	return filepath.Join(c.Stored, digest(workTree))
}

func digest(path string) string {
	return fmt.Sprintf("%.6x", sha256.Sum256([]byte(path)))
}
