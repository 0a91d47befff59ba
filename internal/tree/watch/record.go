package watch

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
)

// FS is the machine's file system, addressed by absolute paths. It stamps each path before it reads it, so a result
// that was derived through it is good for as long as its Stamps are unchanged. It is safe for concurrent use.
type FS struct {
	mu        sync.Mutex
	stamps    map[string]Stamp
	variables map[string]bool
	abandoned atomic.Bool
}

// Disk, the nil FS, records nothing. It is for reads whose result nobody keeps.
var Disk *FS

// New returns an FS that has recorded only the running program, whose next version may derive something else.
func New() *FS {
	f := &FS{stamps: map[string]Stamp{}, variables: map[string]bool{}}
	if program, err := os.Executable(); err == nil {
		f.record(program)
	}
	return f
}

// Abandon says that no result will be kept. It frees what has been recorded, and records no more.
// The FS is then not Sure, and its Stamps count as changed.
func (f *FS) Abandon() {
	if f != nil && !f.abandoned.Swap(true) {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.stamps = map[string]Stamp{"": Unsure}
	}
}

// off reports whether reads go unrecorded.
func (f *FS) off() bool { return f == nil || f.abandoned.Load() }

// These end the keys of two special kinds of stamp. No path holds them.
const (
	asLink  = "\x00l" // it says only whether a path is a link, and which
	asClaim = "\x00c" // see Claim
)

// Claim is Stamp for a file on which one part of a result rests, and which the caller reads through Disk. Unless the
// file is also recorded in another way, or claimed again, [Stamps.Renew] tells a change to it from all others.
func (f *FS) Claim(path string) Stamp {
	s := Take(path)
	if f.off() {
		return s
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	key := path + asClaim
	if _, again := f.stamps[key]; again {
		key = path
	}
	if _, known := f.stamps[key]; !known {
		f.stamps[key] = s
	}
	return s
}

// Stamp records a path, which need not exist, and returns its stamp. It stands in for a read that a cache spares, or
// that another program makes.
func (f *FS) Stamp(path string) Stamp {
	if f.off() {
		return Take(path)
	}
	return f.record(path)
}

// record returns the first stamp that a path got.
func (f *FS) record(path string) Stamp {
	if f.off() {
		return Unsure
	}
	return f.recordOnce(path, func() Stamp { return Take(path) })
}

// recordLink records whether a path is a link, and which. A link cannot change unless its folder does.
func (f *FS) recordLink(path string) {
	if !f.off() && !f.has(filepath.Dir(path)) {
		f.recordOnce(path+asLink, func() Stamp { return linkStamp(path) })
	}
}

// recordLinks records a path, and the links on the way to it.
func (f *FS) recordLinks(path string) {
	if f.off() {
		return
	}
	f.record(path)
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		f.recordLink(path)
	}
}

// recordOnce keeps the first stamp that it is given for a key. Each was taken before its caller read the file.
func (f *FS) recordOnce(key string, take func() Stamp) Stamp {
	f.mu.Lock()
	s, ok := f.stamps[key]
	f.mu.Unlock()
	if ok {
		return s
	}
	s = take()
	f.mu.Lock()
	defer f.mu.Unlock()
	if first, ok := f.stamps[key]; ok {
		return first
	}
	f.stamps[key] = s
	return s
}

func (f *FS) has(path string) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	_, ok := f.stamps[path]
	return ok
}

// Sure reports whether no file was written so lately that its stamp could miss a second write.
func (f *FS) Sure() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, s := range f.stamps {
		if s == Unsure {
			return false
		}
	}
	return true
}

// Getenv returns getenv, but notes each name that it is asked for.
func (f *FS) Getenv(getenv func(string) string) func(string) string {
	return func(name string) string {
		f.mu.Lock()
		f.variables[name] = true
		f.mu.Unlock()
		return getenv(name)
	}
}

// Variables returns, sorted, the names that Getenv has noted.
func (f *FS) Variables() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Sorted(maps.Keys(f.variables))
}

// Environment returns a digest of the values of some variables.
func Environment(names []string, getenv func(string) string) string {
	h := sha256.New()
	for _, name := range names {
		fmt.Fprintf(h, "%s=%s\x00", name, getenv(name))
	}
	return hex.EncodeToString(h.Sum(nil))
}
