package install

import (
	"context"

	"github.com/metier/metier/internal/plan"
	"github.com/metier/metier/internal/scope/store"
	"github.com/metier/metier/internal/source/carry"
	"github.com/metier/metier/internal/source/fetch"
	"github.com/metier/metier/internal/tree"
)

// Sources downloads and locks skills for a command that makes a plan of its own.
type Sources struct {
	Store *store.Store // the scope as it stood when the command began

	downloader downloader
}

// Sources reads the scope, and holds no lock afterwards. The caller closes the result.
func (in Installer) Sources(ctx context.Context) (*Sources, error) {
	st, err := in.readStore(ctx)
	return &Sources{Store: st, downloader: downloader{Installer: in}}, err
}

// Close ends the life of the files that were downloaded.
func (so *Sources) Close() { so.downloader.close() }

// Client returns the client that opens the scope's sources.
func (so *Sources) Client() fetch.Client { return so.downloader.client(so.Store.Settings.Limits) }

// Get fills in the downloads. It opens each source once, and several at a time.
func (so *Sources) Get(ctx context.Context, all []*Download) error {
	return so.downloader.get(ctx, so.Store, all)
}

// Lock declares and locks a new skill as a download. What files the user has of it stay, and their
// differences are edits, which it returns. For nil the download is installed.
func (so *Sources) Lock(ctx context.Context, p *plan.Plan, s *plan.Skill, d *Download, files tree.Tree) ([]tree.Difference, error) {
	locked := d.Locked()
	s.Declared.Source, s.Declared.Path, s.Declared.Ref = locked.Source, locked.Path, locked.Ref
	if files == nil {
		return nil, so.downloader.advance(ctx, p, s, locked, d.Files, Stop)
	}
	if len(d.Files.Except(d.Shipped)) > 0 { // the download's files have other names than the user's
		renamed, _ := files.Portable(carry.Dir)
		files = tree.New(append(renamed, files.Except(files.Tidy())...)...)
	}
	if onlyLineEnds(d.Files, files) {
		files = d.Files
	}
	added := files.Filter(func(f tree.File) bool { _, tracked := d.Files.Get(f.Path); return !tracked })
	s.Locked, s.Files = &locked, files.WithExecutables(append(added.Executables(), locked.Executables...))
	s.Rebase(d.Files)
	return editsOf(d.Files, files), nil
}

// Link makes the store link to an author's folder, which in a project lies within it.
func (so *Sources) Link(p *plan.Plan, s *plan.Skill, folder string) error {
	s.Declared.Source, s.Declared.Link = so.downloader.relative(folder), true
	return relink(p, s)
}
