package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/metier/metier/internal/parallel/progress"
	"github.com/metier/metier/internal/plan"
	"github.com/metier/metier/internal/problem"
	"github.com/metier/metier/internal/scope/manifest"
	"github.com/metier/metier/internal/scope/store"
	"github.com/metier/metier/internal/source"
	"github.com/metier/metier/internal/tree"
	"github.com/metier/metier/skill"
)

// Update asks for skills to be brought up to date.
type Update struct {
	Names      []string // all that have a source, if empty; a profile moves as a whole
	OnConflict OnConflict
	Latest     bool // first move each ref that keeps a skill from its source's newest version

	// Approve is shown, before anything lands, the skills that would gain powers. If it fails, or is
	// nil, those skills are refused and the others go ahead.
	Approve func([]Gain) error

	// Expect, if set, is the Revision of the one named skill's Pending update. Any other is a *StaleError.
	// The edits must be those that were shown only if OnConflict settles anything.
	Expect string

	Watcher Watcher                // may be nil
	Also    func(*plan.Plan) error // adds to the same transaction; may be nil
}

// RefNote starts the note on a ref that [Update.Latest] has moved.
const RefNote = "its ref is now "

// Gain is what a skill's new version can do that its present one cannot.
type Gain struct {
	Name   string
	Powers []string // such as "permission network" and "executable scripts/run.sh"
}

// ErrNotUpdatable is in Update's error for a name that the scope does not have from a source.
var ErrNotUpdatable = errors.New("not installed from a source")

type notUpdatable struct{ error }

func (e notUpdatable) Unwrap() []error { return []error{ErrNotUpdatable, e.error} }

// Update moves skills to what their sources now hold, and merges the user's edits into that.
func (in Installer) Update(ctx context.Context, req Update) (plan.Report, error) {
	defer progress.Start(ctx, "Updating", 0).End()
	st, err := in.readStore(ctx)
	if err != nil {
		return plan.Report{}, err
	}
	if err := checkInUse(st); err != nil {
		return plan.Report{}, notUpdatable{err}
	}
	names, err := updatable(st, req.Names)
	if err != nil {
		return plan.Report{}, notUpdatable{err}
	}
	followers, approveNeeds := followersOf(st, names), req.Approve
	if req.Expect != "" { // consent covers the one step that was shown
		followers, approveNeeds = nil, in.unshown
	}
	names = append(names, followers...)
	d := downloader{Installer: in, discover: true, settled: len(req.Names) == 0 && in.isSettled()}
	d.beyond, d.toNewest, d.unmet = req.Watcher != nil, req.Latest, in.recallUnmet()
	defer d.close()
	downloads, err := d.latest(ctx, st, names)
	if err != nil {
		return plan.Report{}, err
	}
	if req.Watcher != nil {
		req.Watcher.Standings(d.standings(ctx, st, downloads))
	}
	for _, dl := range downloads {
		dl.waiting = d.newlyWaiting(ctx, st, dl)
	}
	in.approve(st, downloads, req)
	var licences map[string][]licensed
	report, err := d.runWith(ctx, d.installing(plan.Update, "update"), func(p *plan.Plan) error {
		if err := d.landProfiles(st, p); err != nil {
			return err
		}
		if err := d.checkExpected(st, p, downloads, req); err != nil {
			return err
		}
		b := d.bringer(p, approveNeeds)
		for i, s := range p.OpenEach(namesOf(downloads)) {
			dl, how := downloads[i], req
			if slices.Contains(followers, dl.Name) {
				how = Update{} // --force drops only the edits of the skills that were named
			}
			if dl.move != nil {
				how = dl.move.askedBy(req, names, dl.Name)
			}
			s.Refuse(d.update(ctx, st, p, s, dl, how))
			if dl.move != nil { // the profile's lock is complete, so it has no needs to meet
				b.reserve(s)
			} else if s.Pinned() == nil && (manifest.IsPack(dl.Name) || !d.hasNothingToGain(st, dl)) {
				b.pushDownload(ctx, s, dl)
			}
		}
		err := b.run(ctx)
		d.mendNotices(ctx, p)
		if err == nil && req.Also != nil {
			err = req.Also(p)
		}
		if err == nil && req.Watcher != nil {
			d.showSteps(ctx, p, downloads, req.Watcher)
			err = d.showProfiles(ctx, st, downloads, req.Watcher)
		}
		licences = d.vendoredLicences(p)
		return cmp.Or(d.alarm, err)
	})
	if err == nil {
		report.Notes = append(report.Notes, in.news(st, downloads, report)...)
		in.noteUnlicensed(&report, licences)
	}
	if err == nil && len(req.Names) == 0 && in.markSettled(report, func(plan.Outcome) bool { return true }) {
		in.rememberUnmet(st, downloads)
	}
	return report, err
}

// followersOf returns the skills that are updated with the named ones, since they came along with those.
func followersOf(st *store.Store, names []string) []string {
	return slices.DeleteFunc(st.Locked.WithNeeds(names...)[len(names):], func(name string) bool {
		declared := st.Declared.Skills[name]
		return !declared.Needed || declared.Source == "" || declared.Link
	})
}

// checkUnmoved fails if a skill's entry is no longer the one in st, with which its source was asked.
func checkUnmoved(st *store.Store, p *plan.Plan, s *plan.Skill) error {
	if manifest.SameEntry(p.Store.Locked[s.Name], st.Locked[s.Name]) && s.Declared.Source == st.Declared.Skills[s.Name].Source {
		return nil
	}
	return problem.With(errors.New("another command changed it meanwhile"), "run the command again")
}

// update moves a skill to what its source holds. st is the scope as it stood when the source was asked.
func (d *downloader) update(ctx context.Context, st *store.Store, p *plan.Plan, s *plan.Skill, dl *Download, req Update) error {
	if err := checkUnmoved(st, p, s); err != nil {
		return err
	}
	switch {
	case dl.move != nil:
		return d.follow(ctx, p, s, dl, req.OnConflict, len(req.Names) > 0)
	case errors.Is(dl.Err, errGone) && dl.movedRef != "":
		s.Notef("%s no longer has it at %s, so it stays as it is", s.Declared.Source, dl.movedRef)
		return nil
	case errors.Is(dl.Err, errGone):
		s.Notef("%s no longer has it, so it stays as it is", s.Declared.Source)
		return nil
	case dl.Err != nil:
		return dl.Err
	case s.Stuck != nil:
		return s.Stuck
	}
	if len(dl.waiting) > 0 {
		s.Notef("%s", waitingNote(dl.waiting))
	}
	if dl.provisional && dl.decision != "" {
		p.Notef("%s", dl.decision)
	}
	if dl.movedRef == "" && s.Locked != nil && sameFiles(*s.Locked, dl.Locked()) && s.Locked.Satisfies(s.Declared) && s.Locked.Path == dl.Locked().Path {
		if len(req.Names) == 0 && req.OnConflict == Force {
			req.OnConflict = Stop // forcing one update through must not cost the edits of skills that have none
		}
		markChecked(s, dl.Locked())
		if s.Locked.Provisional != dl.Locked().Provisional || !slices.Equal(s.Locked.Unsure, dl.Locked().Unsure) {
			locked := *s.Locked
			locked.Provisional, locked.Unsure = dl.Locked().Provisional, dl.Locked().Unsure
			s.Locked = &locked
		}
		return d.reinstall(ctx, p, s, req.OnConflict)
	}
	if err := s.Pinned(); err != nil && len(req.Names) > 0 {
		return err
	} else if err != nil {
		s.Notef("it is pinned, so its update is held back")
		return nil
	}
	if dl.movedRef != "" {
		s.Declared = withRef(s.Declared, dl.movedRef)
		if d.toNewest {
			s.Notef("%s%s", RefNote, dl.movedRef)
		}
	}
	if !dl.Locked().Satisfies(s.Declared) {
		s.Notef("it has moved to %s", place(dl.Locked().Table()))
		s.Declared.Source, s.Declared.Path, s.Declared.Ref = dl.Locked().Source, dl.Locked().Path, dl.Locked().Ref
	}
	dl.noteWarnings(s)
	return dl.orExtra(d.advance(ctx, p, s, dl.Locked(), dl.Files, req.OnConflict))
}

// approve fails the downloads whose new powers the user does not accept.
func (in Installer) approve(st *store.Store, downloads []*Download, req Update) {
	var gains []Gain
	var asking []*Download
	for _, dl := range downloads {
		have, locked := st.Locked.Lookup(dl.Name)
		files, differs := dl.Files, locked && !sameFiles(have, dl.Locked())
		if dl.move != nil { // it has files only where they are new to the scope
			files, differs = dl.move.files, true
		}
		if dl.Err != nil || files == nil || !differs || st.Declared.Skills[dl.Name].Pinned {
			continue
		}
		present, _ := st.Files(dl.Name, st.Path(dl.Name)) // a skill that is missing declares no server
		if gained := in.unconsented(gainOver(st, dl.Name, present, dl.Locked(), files)); len(gained) > 0 {
			gains, asking = append(gains, Gain{dl.Name, gained}), append(asking, dl)
		}
	}
	if len(gains) == 0 {
		return
	}
	err := errors.New("nobody was asked")
	if req.Approve != nil {
		err = req.Approve(gains)
	}
	for i, dl := range asking {
		if err != nil {
			dl.Err = unapproved(gains[i].Powers, err)
		}
	}
}

func unapproved(powers []string, cause error) error {
	return fmt.Errorf("its update brings %s, and was not approved: %w", names(powers), cause)
}

// unconsented drops the MCP servers from powers if the user has consented to those already.
func (in Installer) unconsented(powers []string) []string {
	return slices.DeleteFunc(powers, func(power string) bool { return in.Consent.Given && strings.HasPrefix(power, serverPower) })
}

// gainOf is gainOver for an open skill. One that is new, or stays at its version, gains nothing.
func gainOf(p *plan.Plan, s *plan.Skill, next manifest.Locked, files tree.Tree) []string {
	if s.Locked == nil || s.Locked.Digest == next.Digest {
		return nil
	}
	return gainOver(p.Store, s.Name, s.Files, next, files)
}

func noteGain(p *plan.Plan, s *plan.Skill, next manifest.Locked, files tree.Tree) {
	noteGains(s, gainOf(p, s, next, files))
}

func noteGains(s *plan.Skill, gained []string) {
	if len(gained) > 0 {
		s.Notef("this version gains %s", names(gained))
	}
}

// gainOver lists the powers of another version of a locked skill that its present files lack.
func gainOver(st *store.Store, name string, present tree.Tree, next manifest.Locked, files tree.Tree) []string {
	had := powers(st, name, st.Locked.Get(name), present)
	return slices.DeleteFunc(powers(st, name, next, files), func(p string) bool { return slices.Contains(had, p) })
}

const serverPower = "MCP server "

// powers lists what a version of a skill can do beyond instructing a model.
func powers(st *store.Store, name string, l manifest.Locked, files tree.Tree) []string {
	var all []string
	if l.Runtime != "" {
		all = append(all, "runtime "+l.Runtime)
	}
	for _, permission := range l.Permissions {
		all = append(all, "permission "+permission)
	}
	for _, file := range l.Executables {
		all = append(all, "executable "+file)
	}
	if manifest.IsPack(name) {
		return append(all, packPowers(st, name, files)...)
	}
	if parsed, err := st.Parse(name, files); err == nil {
		for _, tool := range manifest.Union(allowedTools(parsed), variantTools(st, name, files)) {
			all = append(all, "allowed tool "+tool)
		}
		words := append([]string{parsed.Text("mcp", "command"), parsed.Text("mcp", "url")}, parsed.List("mcp", "args")...)
		if server := strings.Join(strings.Fields(strings.Join(words, " ")), " "); server != "" {
			all = append(all, serverPower+source.Redact(server))
		}
	}
	return all
}

// allowedTools returns the tools that an agent lets a skill use unasked. Spaces divide them too, outside brackets.
func allowedTools(s *skill.Skill) []string {
	depth := 0
	return strings.FieldsFunc(strings.Join(s.List("allowed-tools"), " "), func(r rune) bool {
		switch r {
		case '(':
			depth++
		case ')':
			depth--
		}
		return r == ' ' && depth <= 0
	})
}
