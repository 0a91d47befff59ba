package watch

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
}

// settledStamps waits until every path can be stamped.
func settledStamps(paths []string) Stamps {
	w := New()
	for _, path := range paths {
		for Take(path) == Unsure {
			time.Sleep(5 * time.Millisecond)
		}
		w.Stamp(path)
	}
	return w.Stamps()
}

func TestStampsSeeAnyOneChange(t *testing.T) {
	dir := t.TempDir()
	var paths []string
	for i := range 5 * runLength {
		paths = append(paths, filepath.Join(dir, fmt.Sprint(i), "SKILL.md"))
		write(t, paths[i], "one")
	}
	paths = append(paths, filepath.Join(dir, "not", "there", "yet"))
	for _, i := range []int{0, runLength, len(paths) - 2, len(paths) - 1} {
		stamps := settledStamps(paths)
		if !stamps.Unchanged() {
			t.Fatal("a change was seen where there is none")
		}
		if stamps[:len(stamps)-1].Unchanged() {
			t.Error("stamps that were cut short count as unchanged")
		}
		if write(t, paths[i], "two"); stamps.Unchanged() {
			t.Errorf("missed a write to %s", paths[i])
		}
	}
	stamps := settledStamps(paths)
	if err := os.RemoveAll(dir); err != nil || stamps.Unchanged() {
		t.Errorf("missed the folder's removal (%v)", err)
	}
}

func TestWritesWithinOneTick(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	for i := range 200 {
		write(t, path, "one")
		w := New()
		w.Stamp(path)
		if write(t, path, "two"); w.Stamps().Unchanged() {
			t.Fatalf("missed write %d", i)
		}
	}
}

func TestSettled(t *testing.T) {
	now := time.Unix(1000, 900e6)
	for age, want := range map[time.Duration]bool{
		time.Millisecond: false, -time.Millisecond: false, 100 * time.Millisecond: true, -time.Hour: true,
		1900 * time.Millisecond: false, 2900 * time.Millisecond: true, // whole seconds
	} {
		if got := (facts{changed: now.Add(-age).UnixNano()}).settled(now); got != want {
			t.Errorf("at the age of %v: settled = %v", age, got)
		}
	}
}

func TestAnEditThatKeepsSizeAndTimeIsSeen(t *testing.T) {
	path, long := filepath.Join(t.TempDir(), "file"), time.Now().Add(-time.Hour)
	edit := func(text string) {
		write(t, path, text)
		if err := os.Chtimes(path, long, long); err != nil {
			t.Fatal(err)
		}
	}
	edit("one")
	stamps := settledStamps([]string{path})
	edit("two")
	if stamps.Unchanged() {
		t.Error("missed the edit")
	}
}

func TestAbandonedReadsVouchForNothing(t *testing.T) {
	f := New()
	f.Abandon()
	if !f.Exists(t.TempDir()) || f.Sure() || f.Stamps().Unchanged() {
		t.Errorf("sure: %v, unchanged: %v", f.Sure(), f.Stamps().Unchanged())
	}
}
