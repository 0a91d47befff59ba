package migrate

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/metier/metier/internal/install"
	"github.com/metier/metier/internal/problem"
	"github.com/metier/metier/internal/source"
	"github.com/metier/metier/internal/source/fetch"
	"github.com/metier/metier/internal/source/git"
	"github.com/metier/metier/internal/tree"
)

// mostTried is how many earlier versions of a skill are downloaded in search of the one that its files came from.
const mostTried = 20

// search is the hunt for one skill's version. Locking a later one would pass upstream's changes
// off as the user's edits, and every update would then keep them out.
type search struct {
	*arrival
	download *install.Download // of this round
	sure     bool              // the tool's record names it
	queue    []git.Version
	distance int // of arrival.upstream, the closest so far
	done     bool
}

// trace finds the upstream version of each new arrival that has a source.
func trace(ctx context.Context, sources *install.Sources, arrivals []*arrival) error {
	var searches []*search
	for _, a := range arrivals {
		if o := a.origin; o != nil && o.unusable == "" && !a.known && a.err == nil {
			s := &search{arrival: a}
			s.tryCommit("")
			if len(o.commit) >= 40 {
				s.tryCommit(o.commit)
				s.sure = true
			} else if o.plugin != nil {
				s.tryCommit(o.plugin.Commit)
			}
			searches = append(searches, s)
		}
	}
	if err := round(ctx, sources, searches); err != nil {
		return err
	}
	histories := histories{client: sources.Client(), open: map[string]history{}}
	defer histories.close()
	for _, s := range searches {
		if !s.done {
			s.err = s.list(ctx, &histories)
		}
	}
	for range mostTried {
		var open []*search
		for _, s := range searches {
			if !s.done && len(s.queue) > 0 {
				s.tryCommit(s.queue[0].Commit)
				s.sure, s.queue, open = s.origin.names(s.queue[0]), s.queue[1:], append(open, s)
			}
		}
		if err := round(ctx, sources, open); err != nil {
			return err
		}
	}
	for _, s := range searches {
		s.conclude(sources)
	}
	return ctx.Err()
}

func (s *search) tryCommit(commit string) {
	if s.origin.plugin != nil {
		s.download = s.origin.plugin.Download(commit)
		return
	}
	s.download = &install.Download{Name: s.origin.name, Table: s.origin.table, Commit: commit}
}

func (o *origin) names(v git.Version) bool {
	return o.treeID != "" && v.Tree == o.treeID || o.commit != "" && strings.HasPrefix(v.Commit, o.commit)
}

// round downloads one version for each search, and judges it.
func round(ctx context.Context, sources *install.Sources, searches []*search) error {
	downloads := make([]*install.Download, len(searches))
	for i, s := range searches {
		downloads[i] = s.download
	}
	if err := sources.Get(ctx, downloads); err != nil {
		return err
	}
	for _, s := range searches {
		if s.download.Err == nil {
			s.judge()
		}
	}
	return nil
}

func (s *search) judge() {
	d, o := s.download, s.origin
	o.table.Path = d.Locked().Path
	s.done = s.sure || o.matches != nil && o.matches(d.Shipped) || o.commit != "" && strings.HasPrefix(d.Locked().Commit, o.commit)
	distance := -1
	for _, f := range s.live {
		if !f.standIn {
			if n := differingLines(o.restore(f.files, d.Shipped).Tidy(), d.Shipped.Tidy()); distance < 0 || n < distance {
				distance = n
			}
		}
	}
	s.done = s.done || distance == 0
	if s.done || s.upstream == nil || distance < s.distance {
		s.upstream, s.distance = d, distance
	}
}

// differingLines counts the files and lines that only one side has.
func differingLines(a, b tree.Tree) int {
	total := 0
	for _, d := range tree.Diff(a, b) {
		if d.How == tree.Mode {
			continue
		}
		lines := map[string]int{}
		for i, side := range []tree.Tree{a, b} {
			if f, ok := side.Get(d.Path); ok {
				data, _ := f.Bytes() // what cannot be read now fails the change later
				for line := range bytes.Lines(data) {
					lines[string(bytes.TrimRight(line, "\r\n"))] += 1 - 2*i
				}
			}
		}
		total++
		for _, n := range lines {
			total += max(n, -n)
		}
	}
	return total
}

// list queues the skill's earlier versions, the likeliest first.
func (s *search) list(ctx context.Context, histories *histories) error {
	src, err := s.origin.table.Origin()
	if err != nil || src.Kind != source.Git {
		return cmp.Or(err, s.download.Err)
	}
	h, err := histories.of(ctx, src)
	if err != nil {
		return cmp.Or(s.download.Err, err)
	}
	var like tree.Tree
	if f := s.sample(); f != nil {
		like = f.files.Tidy()
	}
	if s.queue, err = h.Versions(ctx, src.Path, like); err != nil {
		return err
	}
	if i := slices.IndexFunc(s.queue, s.origin.names); i >= 0 {
		s.queue = s.queue[i : i+1]
	}
	if len(s.queue) == 0 && s.download.Commit != "" { // the recorded commit is lost, and the folder is not known: try the latest
		s.queue = []git.Version{{}}
	}
	return nil
}

// conclude says what came of a search that did not find its version.
func (s *search) conclude(sources *install.Sources) {
	o := s.origin
	switch {
	case s.done:
	case s.err != nil || s.upstream == nil:
		cause := cmp.Or(s.err, s.download.Err)
		next := fmt.Sprintf("run %s again once its source can be read; or take the source out of %s, to import the skill as your own",
			sources.Store.Scope.Command("import"), o.file)
		if first := problem.Hint(cause); first != "" && s.err != nil {
			next = first + "; " + next
		}
		s.upstream, s.err = nil, problem.With(fmt.Errorf("its version cannot be found, so it stays where it is: %w", cause), next)
	case o.plugin != nil && o.plugin.Commit != "" && o.plugin.Commit == s.upstream.Locked().Commit: // the record holds, and the files were edited
	case s.sample() == nil:
		s.notes = append(s.notes, fmt.Sprintf("the version that %s names was not found, so the latest was installed", o.file))
	default:
		closest := "its folder as it is now"
		if commit := s.upstream.Locked().Commit; commit != "" {
			closest = "the closest, commit " + commit[:7]
		}
		s.notes = append(s.notes, fmt.Sprintf("the version that it came from was not found, so it is locked to %s; some of its edits may be upstream's, and %s shows them",
			closest, sources.Store.Scope.Command("diff "+s.name)))
	}
}

// histories downloads each source's history once.
type histories struct {
	client fetch.Client
	open   map[string]history
}

type history struct {
	*git.History
	err error
}

func (hs *histories) of(ctx context.Context, src source.Source) (*git.History, error) {
	src.Path = ""
	h, asked := hs.open[src.String()]
	if !asked {
		h.History, h.err = hs.client.Git().History(ctx, src)
		hs.open[src.String()] = h
	}
	return h.History, h.err
}

func (hs *histories) close() {
	for _, h := range hs.open {
		if h.err == nil {
			_ = h.Close() // the cache sweeps up what is left
		}
	}
}
