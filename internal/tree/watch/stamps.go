package watch

import (
	"encoding/binary"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/metier/metier/internal/parallel"
	"github.com/metier/metier/internal/text/fields"
)

// Stamps is what an FS has recorded, in a form that can be stored, and checked without being decoded. It is a list of
// runs, each a folder and the files below it: a path from that folder, then a stamp.
type Stamps string

const runLength = 128 // files that one thread checks at a time

// Stamps returns the stamps taken so far.
func (f *FS) Stamps() Stamps {
	f.mu.Lock()
	defer f.mu.Unlock()
	// Skills lie two levels below what they share.
	byFolder := map[string][]string{}
	for path := range f.stamps {
		above := filepath.Dir(filepath.Dir(path))
		byFolder[above] = append(byFolder[above], path)
	}
	groups := map[string][]string{}
	for dir, paths := range byFolder {
		if len(paths) < 16 { // not worth opening
			dir = ""
		}
		groups[dir] = append(groups[dir], paths...)
	}
	var encoded []byte
	for _, dir := range slices.Sorted(maps.Keys(groups)) {
		slices.Sort(groups[dir])
		for paths := range slices.Chunk(groups[dir], runLength) {
			run := fields.Append(nil, dir)
			for _, path := range paths {
				if dir == "" {
					run = fields.Append(run, path)
				} else {
					run = fields.Append(run, strings.TrimLeft(path[len(dir):], string(filepath.Separator)))
				}
				run = binary.LittleEndian.AppendUint64(run, uint64(f.stamps[path]))
			}
			encoded = fields.Append(encoded, string(run))
		}
	}
	return Stamps(encoded)
}

// Unchanged reports whether every file still has its stamp. Malformed stamps count as changed.
func (s Stamps) Unchanged() bool {
	_, claimed, ok := s.Renew()
	return ok && len(claimed) == 0
}

// Renew returns the claimed files that have changed, and the stamps to keep once those have been read again.
// ok is false if anything else has changed, or the stamps are malformed. See [FS.Claim].
func (s Stamps) Renew() (renewed Stamps, claimed []string, ok bool) {
	var runs []string
	var ends []int
	for rest := string(s); rest != ""; {
		run, after, ok := fields.Cut(rest)
		if !ok {
			return "", nil, false
		}
		runs, ends, rest = append(runs, run), append(ends, len(s)-len(after)), after
	}
	var stale atomic.Bool
	changes := make([][]change, len(runs))
	parallel.Each(len(runs), func(i int) {
		if !stale.Load() && !checkRun(runs[i], &changes[i]) {
			stale.Store(true)
		}
	})
	var data []byte
	for i := range runs {
		for _, c := range changes[i] {
			if data == nil {
				data = []byte(s)
			}
			binary.LittleEndian.PutUint64(data[ends[i]-c.fromEnd:], uint64(Take(c.path)))
			claimed = append(claimed, c.path)
		}
	}
	if data != nil {
		s = Stamps(data)
	}
	return s, claimed, !stale.Load()
}

// change is a claimed file that no longer has its stamp.
type change struct {
	path    string
	fromEnd int // where in its run that stamp lies
}

// checkRun adds the run's claimed files that have changed, and reports whether all else is as it was.
func checkRun(run string, changes *[]change) bool {
	above, run, ok := fields.Cut(run)
	if !ok {
		return false
	}
	dir := openFolder(above)
	defer dir.close()
	for run != "" {
		var key string
		key, run, ok = fields.Cut(run)
		if !ok || len(run) < 8 {
			return false
		}
		path, isClaimed := strings.CutSuffix(key, asClaim)
		now := Absent
		if link, ok := strings.CutSuffix(key, asLink); ok {
			now = linkStamp(filepath.Join(above, link))
		} else if f, ok := dir.stat(path); ok {
			now = f.stamp()
		}
		switch was := Stamp(binary.LittleEndian.Uint64([]byte(run[:8]))); {
		case now == was:
		case isClaimed:
			*changes = append(*changes, change{filepath.Join(above, path), len(run)})
		default:
			return false
		}
		run = run[8:]
	}
	return true
}
