package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// Each calls work with every number below n, on all cores, and returns when all calls have.
func Each(n int, work func(i int)) {
	var (
		workers sync.WaitGroup
		next    atomic.Int64
		failure Panic
	)
	batch := min(1+n/512, 16) // with many items, workers that took one at a time would wait for each other's memory
	worker := func() {
		defer failure.Catch()
		for {
			end := int(next.Add(int64(batch)))
			for i := end - batch; i < min(end, n); i++ {
				work(i)
			}
			if end >= n {
				return
			}
		}
	}
	for range min(n, runtime.GOMAXPROCS(0)) - 1 {
		workers.Go(worker)
	}
	worker() // the caller is awake already, and has a stack that need not grow
	workers.Wait()
	failure.Raise()
}

// Do runs the jobs side by side, and returns when all have ended.
func Do(jobs ...func()) { Each(len(jobs), func(i int) { jobs[i]() }) }
