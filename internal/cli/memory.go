package cli

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// tuneCollector has the garbage collector leave a small heap alone, since most commands are over before that pays, and
// keep a large one close to what is in use once it has stopped growing. The user's own settings for the collector stand.
func tuneCollector(getenv func(string) string) {
	if getenv("GOGC") == "" && getenv("GOMEMLIMIT") == "" {
		retune(0)
	}
}

// retune sets how far the heap may grow before the next collection, and does so again after that one.
// before is what was in use the last time.
func retune(before int64) {
	const (
		smallHeap      = 96 << 20
		firstHeap      = 4 << 20 // what the runtime multiplies before it has collected
		usualPercent   = 35
		growingPercent = 100       // while most of what is allocated stays in use, a collection would free little
		usualLimit     = 440 << 20 // beyond which memory counts for more than time
	)
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	inUse := int64(max(live[0].Value.Uint64(), firstHeap))
	percent := max(100*(smallHeap-inUse)/inUse, usualPercent)
	if inUse > before+before/4 {
		percent = max(percent, growingPercent)
	}
	debug.SetGCPercent(int(percent))
	debug.SetMemoryLimit(max(usualLimit, inUse+inUse/4)) // a limit that the heap has outgrown would have it collect without end
	runtime.AddCleanup(new(*int), retune, inUse)
}
