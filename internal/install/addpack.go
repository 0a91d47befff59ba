package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"

	"github.com/metier/metier/internal/inventory"
	"github.com/metier/metier/internal/pack"
	"github.com/metier/metier/internal/plan"
	"github.com/metier/metier/internal/problem"
	"github.com/metier/metier/internal/scope/manifest"
	"github.com/metier/metier/internal/source"
	"github.com/metier/metier/internal/source/fetch"
	"github.com/metier/metier/internal/text/slug"
)

// packOffer is a pack that a source has, or that its marketplace points to.
type packOffer struct {
	Offer
	table  manifest.Skill
	remote bool // it lies in another source
	err    error

	entry  *pack.Entry // nil unless a marketplace lists it
	market market
}

// packOffers lists the packs of a source: those of its marketplace, or else the one that it is.
func (in Installer) packOffers(ctx context.Context, req Add) ([]Offer, error) {
	c, err := in.reach(ctx, req)
	if err != nil {
		return nil, err
	}
	defer c.Close()
	req.All = true
	packs, err := c.choosePacks(ctx, req)
	if err != nil {
		return nil, orAlarm(err)
	}
	offers := plainOffers(packs)
	return offers, c.checkListed(ctx, offers)
}

func plainOffers(packs []packOffer) []Offer {
	offers := make([]Offer, len(packs))
	for i, o := range packs {
		offers[i] = o.Offer
		if o.err != nil {
			offers[i].Description, offers[i].Error = "", o.err.Error()
		}
	}
	return offers
}

// isPack reports whether the source's folder has a pack's manifest.
func (c *catalog) isPack(ctx context.Context) bool {
	return slices.ContainsFunc([]string{pack.RootManifest, pack.ClaudeManifest}, func(file string) bool {
		data, err := c.File(ctx, path.Join(c.Source.Path, file))
		return err == nil && data != nil
	})
}

// packNote points out --pack to one who looks at the skills of a source that has packs. It is "" for any other source.
func (c *catalog) packNote(ctx context.Context) string {
	if slices.ContainsFunc(c.Artifacts(), func(a source.Artifact) bool { return a.Pack }) {
		return "this source has packs; --pack --list shows them"
	}
	switch market, err := marketplaceAt(ctx, c.Snapshot, cmp.Or(c.Source.Path, ".")); {
	case c.isPack(ctx):
		return "this source is a pack; --pack installs it as one, with its MCP servers and one switch for all its skills"
	case err != nil:
		return "this source's marketplace cannot be read, so none of its packs is offered: " + err.Error()
	case len(market.Entries) > 0:
		return "this source is a marketplace; --pack --list shows its packs"
	}
	return ""
}

// packs returns the source's packs. A folder that is a pack itself shows its marketplace only to one who is browsing.
func (c *catalog) packs(ctx context.Context, browsing bool) ([]packOffer, error) {
	dir := cmp.Or(c.Source.Path, ".")
	market, err := c.marketAt(ctx, dir)
	itself := !browsing && c.isPack(ctx)
	if err != nil && !itself {
		return nil, err
	}
	offers := c.publishedPacks()
	if c.Artifacts() != nil {
		market.Entries, itself = nil, false
		if len(offers) == 0 {
			return nil, problem.With(fmt.Errorf("%s has no packs", c.typed), "leave out --pack")
		}
	}
	for _, e := range market.Entries {
		o := market.offer(e)
		if !itself || o.err == nil && !o.remote && o.Path == dir {
			offers = append(offers, o)
		}
	}
	if len(offers) == 0 && c.listing != "" {
		return nil, problem.NotFound.With(fmt.Errorf("%s lists no packs", c.listing), "`claude plugin marketplace update` fetches the marketplace again")
	}
	if len(offers) == 0 || itself && len(offers) > 1 {
		folder, err := c.Folder(ctx, dir)
		if err != nil {
			return nil, err
		}
		read, _ := pack.Read(folder.Tree) // staging mends it, or says what is wrong
		name := read.Name
		if pack.CheckName(name) != nil {
			name = c.FolderName(dir)
		}
		offers = []packOffer{{Offer: Offer{Name: name, Description: read.Description, Path: dir}, table: c.table(fetch.Found{Path: dir})}}
	}
	for i, o := range offers {
		have := c.declared.Packs[o.Name]
		offers[i].Installed = have.Source != "" && sameRepository(have, o.table) && sameFolder(have, o.table)
	}
	return offers, nil
}

func (c *catalog) choosePacks(ctx context.Context, req Add) ([]packOffer, error) {
	typed := req.names(c.Source)
	offers, err := c.packs(ctx, req.All || len(typed) > 0)
	if len(typed) == 0 && !req.All {
		offers = slices.DeleteFunc(offers, func(o packOffer) bool { return c.earlier(o.Path) })
	}
	var picked []int
	switch {
	case err != nil, req.All && len(typed) == 0, slices.Contains(typed, "*"), len(typed) == 0 && len(offers) == 1:
		return offers, err
	case len(typed) == 0 && req.Pick == nil:
		return nil, problem.With(&ChoiceError{Source: source.Redact(req.Source), Offers: plainOffers(offers), Packs: true}, "choose with -s NAME, or take them all with --all")
	case len(typed) == 0:
		picked, err = req.Pick(plainOffers(offers))
	}
	known := make([]string, len(offers))
	for i, o := range offers {
		known[i] = o.Name
	}
	meant, unknown := inventory.ExpandNames("pack", typed, known, "`metier add "+c.typed+" --pack --list` shows its packs; --include chooses among a pack's skills")
	if unknown != nil {
		return nil, unknown
	}
	for _, name := range meant {
		picked = append(picked, slices.Index(known, name))
	}
	var chosen []packOffer
	for _, i := range slices.Compact(slices.Sorted(slices.Values(picked))) {
		chosen = append(chosen, offers[i])
	}
	return chosen, err
}

// addPacks is Add for packs.
func (in Installer) addPacks(ctx context.Context, req Add) (plan.Report, error) {
	if req.Link {
		return plan.Report{}, problem.With(errors.New("a pack cannot be linked"), "leave out --link, or keep its folder in "+in.Scope.Show(in.Scope.Data("packs")))
	}
	if err := pack.CheckParts(req.Parts); err != nil {
		return plan.Report{}, err
	}
	c, err := in.reach(ctx, req)
	if err != nil {
		return plan.Report{}, err
	}
	defer c.Close()
	chosen, err := c.choosePacks(ctx, req)
	if err != nil {
		return plan.Report{}, orAlarm(err)
	}
	if len(chosen) > 1 && (req.As != "" || len(req.Include) > 0) {
		return plan.Report{}, problem.With(fmt.Errorf("--as and --include concern one pack, but %d are chosen", len(chosen)), "choose one with -s NAME")
	}
	d := &downloader{Installer: in}
	defer d.close()
	downloads, err := d.stageOffers(ctx, c, req, chosen)
	if err != nil {
		return plan.Report{}, err
	}
	return d.add(ctx, c, req, func(a *addition) error {
		b := a.bringer(a.plan, req.Approve)
		for i, dl := range downloads {
			s := a.plan.Open(dl.Name)
			s.Refuse(a.takePack(ctx, s, dl))
			a.configure(s)
			s.Declared.Needed, s.Declared.NoDeps = false, req.NoDeps
			a.notePackLacks(a.plan, s)
			b.brought[s.Name] = true // the user's choice is not moved for another pack
			b.pushPack(s, dl, chosen[i])
		}
		return b.run(ctx)
	})
}

// stageOffers downloads the chosen packs. One that is added again keeps the lists that the request does not give.
func (d *downloader) stageOffers(ctx context.Context, c *catalog, req Add, chosen []packOffer) ([]*Download, error) {
	var paths []string
	for _, o := range chosen {
		paths = append(paths, o.Path)
	}
	if err := c.Prefetch(ctx, paths); err != nil {
		return nil, orAlarm(err)
	}
	if err := c.checkSum(paths); err != nil {
		return nil, err
	}
	var downloads, remote []*Download
	for _, o := range chosen {
		name := cmp.Or(req.As, o.Name)
		err := pack.CheckName(name)
		if err == nil {
			err = manifest.CheckKey(manifest.PackKey(name))
		}
		if err != nil {
			if len(chosen) == 1 {
				return nil, cmp.Or(o.err, problem.With(err, "give it another name with --as NAME"))
			}
			name, o.err = slug.ID(name, "pack"), cmp.Or(o.err, err)
		}
		dl := d.offerDownload(ctx, name, o, c.declared.Packs[name])
		dl.Table.Parts = firstList(req.Parts, dl.Table.Parts)
		dl.Table.Include = firstList(req.Include, dl.Table.Include)
		dl.Table.Exclude, dl.Table.Extra = firstList(req.Exclude, dl.Table.Exclude), firstList(req.Extra, dl.Table.Extra)
		downloads = append(downloads, dl)
		switch {
		case dl.Err != nil:
		case o.remote:
			remote = append(remote, dl)
		default:
			dl.Err = dl.fillPack(ctx, d.Scope, c.Snapshot)
		}
	}
	st, err := d.readStore(ctx)
	if err != nil {
		return nil, err
	}
	return downloads, d.get(ctx, st, remote)
}

func firstList(lists ...[]string) []string {
	for _, list := range lists {
		if list != nil {
			return list
		}
	}
	return nil
}

// takePack gives a pack its files, its table and its lock entry. One from a folder that no clone could reach is copied in.
func (a *addition) takePack(ctx context.Context, s *plan.Skill, dl *Download) error {
	if dl.Err != nil {
		return unreadable(dl.Err)
	}
	if s.New() || !s.Files.Is(dl.Locked().Digest) {
		for _, note := range dl.summary {
			s.Notef("%s", note)
		}
	}
	if len(dl.waiting) > 0 {
		s.Notef("%s", waitingNote(dl.waiting))
	}
	if dl.Locked().Kind == source.Local {
		folder := filepath.Join(a.Source.Location, dl.Locked().Path)
		if err := a.checkApart(folder, a.plan.Store.PackDir); err != nil {
			return err
		}
		if !a.clonesReach() {
			return a.copyPack(s, dl, folder)
		}
	}
	if err := cmp.Or(a.claim(s, dl.Table), s.Stuck); err != nil {
		return err
	}
	if !dl.Locked().Satisfies(s.Declared) {
		s.Declared = s.Declared.Selecting(dl.Table)
		s.Declared.Source, s.Declared.Path, s.Declared.Ref = dl.Table.Source, dl.Table.Path, dl.Table.Ref
	}
	s.Declared.SHA256 = dl.Table.SHA256
	return dl.orExtra(a.accept(ctx, s, dl.Locked(), dl.Files))
}

func (a *addition) copyPack(s *plan.Skill, dl *Download, folder string) error {
	if s.New() {
		s.Files, s.Declared.Parts = dl.Files, dl.Table.Parts
		s.Notef("copied in as a pack of your own, with no tie to its folder")
	} else if !s.Files.Is(dl.Locked().Digest) {
		return problem.With(fmt.Errorf("%s differs from the pack of that name in the store", folder),
			"give it another name with --as NAME, or first run "+a.Scope.Command("remove "+s.Name))
	}
	return nil
}
