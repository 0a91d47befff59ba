package install

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/metier/metier/internal/plan"
	"github.com/metier/metier/internal/scope/store"
	"github.com/metier/metier/internal/source/cache"
	"github.com/metier/metier/internal/tree/bounded"
)

// A scope is settled when this very program has read all its skills for what they need and refer to, and its manifest
// and lock have not changed since. A skill whose source has not moved then has nothing to gain, and is not read again.
// The cache remembers that. An update that names its skills always reads them.

// settlement returns where the cache remembers that the scope is settled, and what it then holds there.
func (in Installer) settlement() (cache.Key, string) {
	parts := []string{in.Version}
	if program, err := os.Executable(); err == nil {
		if info, err := os.Stat(program); err == nil {
			parts = append(parts, fmt.Sprint(info.Size(), info.ModTime().UnixNano()))
		}
	}
	for _, file := range []string{in.Scope.Manifest(), in.Scope.Lock()} {
		data, _ := bounded.ReadFile(file, bounded.Large) // the command says what is wrong with it
		parts = append(parts, string(data))
	}
	return cache.NewKey("settled 1", in.Scope.Lock()), string(cache.NewKey(parts...))
}

// isSettled reports whether the scope is settled, as one without a lock is.
func (in Installer) isSettled() bool {
	if !in.Scope.Env.FS.Exists(in.Scope.Lock()) {
		return true
	}
	key, now := in.settlement()
	was, _ := cache.Cache{Dir: in.Scope.Env.Cache}.Recall(key)
	return was == now
}

// markSettled remembers that the scope is settled, if each outcome of the change that has just landed is as expected.
func (in Installer) markSettled(report plan.Report, expected func(plan.Outcome) bool) (marked bool) {
	if in.DryRun || slices.ContainsFunc(report.Skills, func(o plan.Outcome) bool { return o.Err != nil || !expected(o) }) {
		return false
	}
	return cache.Cache{Dir: in.Scope.Env.Cache}.Remember(in.settlement()) == nil // it only saves time
}

// hasNothingToGain reports whether a download's skill need not be read for its needs.
func (d *downloader) hasNothingToGain(st *store.Store, dl *Download) bool {
	lacks := func(need string) bool { return !st.Has(need) && !d.unmet[unmetAt(dl, need)] }
	return d.settled && dl.Files == nil && !slices.ContainsFunc(st.Locked.Get(dl.Name).Needs, lacks)
}

// unmetKey is where the cache remembers the needs that the last whole update looked for in vain. While the scope is
// settled, looking again at the same commit would find no more, and would read every skill of the source.
func (in Installer) unmetKey() cache.Key { return cache.NewKey("unmet 1", in.Scope.Lock()) }

// unmetAt returns the line for a need of a download's skill, or "" if its source has no commit.
func unmetAt(dl *Download, need string) string {
	if dl.snap == nil || dl.snap.Commit == "" {
		return ""
	}
	return dl.snap.Commit + " " + need + "\n"
}

func (in Installer) recallUnmet() map[string]bool {
	text, _ := cache.Cache{Dir: in.Scope.Env.Cache}.Recall(in.unmetKey())
	unmet := map[string]bool{}
	for line := range strings.Lines(text) {
		unmet[line] = true
	}
	return unmet
}

// rememberUnmet follows an update that has settled the scope. st is the scope as it stood before.
func (in Installer) rememberUnmet(st *store.Store, downloads []*Download) {
	var text strings.Builder
	for _, dl := range downloads {
		for _, need := range st.Locked.Get(dl.Name).Needs {
			if !st.Has(need) {
				text.WriteString(unmetAt(dl, need))
			}
		}
	}
	_ = cache.Cache{Dir: in.Scope.Env.Cache}.Remember(in.unmetKey(), text.String()) // it only saves time
}
